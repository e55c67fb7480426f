"""The most that one file may ask of the machine."""

MB = 1024 * 1024

MAX_FILE_BYTES = 250 * MB
MAX_PAGES = 5_000
MAX_UNPACKED_BYTES = 1_000 * MB
MAX_ARCHIVE_MEMBERS = 20_000
MAX_CHARACTERS = 30_000_000  # of text in one file: about 6,000 dense pages
MAX_MEMORY_BYTES = 3_000 * MB
MAX_STEP_SECONDS = 120  # for one PDF page, or for the work on a file as a whole
MAX_IMAGE_PIXELS = 16_000_000  # of a rendered page
