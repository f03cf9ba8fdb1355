"""The most that is read. Each is far above real use; docs/guarantees.md says by how much."""

MESSAGE_CHARACTERS = 500_000
THREAD_REPLIES = 20_000
THREAD_CHARACTERS = 10_000_000
JSON_DEPTH = 64
FILE_BYTES = 512 * 2**20
EXPORT_BYTES = 32 * 2**30
COMPRESSION_RATIO = 300
