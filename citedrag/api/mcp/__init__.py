"""The MCP endpoint: read-only tools for assistants, opened by the same tokens as the API."""
