"""The names in a backup, which is an ordinary zip file."""

FORMAT = 1
MANIFEST = "manifest.json"
DATABASE = "database.sql"
SECRET_KEY = "secret_key"
FILES = "files/"
