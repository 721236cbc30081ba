"""The stated limits on input. Each lies above what people really bring."""

IMAGE_BYTES = 512 * 2**20  # an uncompressed 12,000 x 9,000 scan is 324 MB
IMAGE_PIXELS = 256_000_000  # phones reach 200 megapixels
BATCH_IMAGES = 256  # in one upload; the client splits larger adds
BATCH_BYTES = 2**30
BATCH_IDS = 10_000  # in one removal, metadata edit or look-up
ID_LENGTH = 1024  # characters
SOURCE_LENGTH = 4096  # characters, as the longest path on Linux
NAME_LENGTH = 64  # of a collection
LABEL_LENGTH = 128  # of the name of a machine or a disk
METADATA_BYTES = 64 * 1024  # as JSON
METADATA_DEPTH = 32
HITS = 10_000  # the largest `limit`, of a search or a page
EXAMPLES = 16  # pictures combined in one query
FILTERS = 64
TEXT_LENGTH = 1000  # characters, of a search by words
PAGES = 2000  # of one document
WORDS = 2**20
MISSING_DAYS = 30  # for which a picture whose file has vanished is kept
WAITING_REPORTS = 8  # `duplicates` and `clusters`, in one collection
