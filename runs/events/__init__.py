"""The numbered event log of each run, and the stream that serves it."""
