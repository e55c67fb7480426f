"""The two real Zotero MCP servers, started so that they can reach nothing but a test's own stand-in."""

import contextlib
import shlex
import shutil
import socket
import subprocess
import sys

from filelock import FileLock
from platformdirs import user_cache_path

from tests.support.stack import free_port, wait_for

VERSION = "0.15.1"

# Both would otherwise try the desktop's fixed port, where a developer's own Zotero may be listening.
_FENCE = """
import sys
def fence(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host, port = arguments[1][:2] if event == "socket.connect" else arguments[:2]
        if host != "127.0.0.1" or port not in {ports}:
            raise ConnectionRefusedError("outside the test")
sys.addaudithook(fence)
"""
_PYZOTERO = """
from pyzotero import mcp_server
usual = mcp_server._read_client
def at_the_standin():
    client = usual()
    client.endpoint = {endpoint!r}
    return client
mcp_server._read_client = at_the_standin
mcp_server.main()
"""


def _python_with_zotero_mcp_server():
    """It has an environment of its own, made once, since its dependencies are not the product's."""
    folder = user_cache_path("citedrag-tests", ensure_exists=True) / f"zotero-mcp-server-{VERSION}"
    python, done = folder / "bin" / "python", folder / "installed"
    with FileLock(f"{folder}.lock"):
        if not (done.exists() and python.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            if uv := shutil.which("uv"):
                create, install = [uv, "venv", "--python", sys.executable], [uv, "pip", "install", "--python", python]
            else:
                create, install = [sys.executable, "-m", "venv"], [python, "-m", "pip", "install"]
            subprocess.run([*create, folder], check=True)
            subprocess.run([*install, "--quiet", f"zotero-mcp-server=={VERSION}"], check=True, cwd=folder)
            done.touch()
    return str(python)


def zotero_mcp_server(data_directory, home, port=0):
    """The words of a command, in the form that CITEDRAG_ZOTERO_MCP_COMMAND takes."""
    environment = {
        "HOME": home,
        "ZOTERO_LOCAL": "true",
        "ZOTERO_DB_PATH": data_directory / "zotero.sqlite",
        "ZOTERO_NO_CLAUDE": "true",
        "ZOTERO_MCP_SCHEMA_REFRESH": "0",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    code = _FENCE.format(ports=[port]) + "from zotero_mcp.cli import main; main()"
    settings = [f"{name}={value}" for name, value in environment.items()]
    return [*settings, _python_with_zotero_mcp_server(), "-c", code, "serve"]


def pyzotero_server(standin, port=0):
    ports = [port, int(standin.host.rpartition(":")[2])]
    return [sys.executable, "-c", _FENCE.format(ports=ports) + _PYZOTERO.format(endpoint=f"{standin.url}/api")]


def stdio_command(server, *arguments):
    return shlex.join(server(*arguments))


@contextlib.contextmanager
def over_http(server, *arguments, transport="streamable-http"):
    """Gives the server's address."""
    port = free_port()
    listen = ["--transport", transport, "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(["env", "-i", *server(*arguments, port), *listen], stdout=subprocess.DEVNULL)

    def listening():
        assert process.poll() is None, "the MCP server ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listening, "the MCP server")
        yield f"http://127.0.0.1:{port}/{'sse' if transport == 'sse' else 'mcp'}"
    finally:
        process.kill()
        process.wait()
