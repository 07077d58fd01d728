"""The files of `scipy.sparse.save_npz`."""

import zipfile
import zlib
from tokenize import TokenError

import scipy.sparse

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing, table_parts
from tightknit.readers.matrices import any_cells, cell_table, numbered_matrix
from tightknit.readers.options import ReadOptions
from tightknit.readers.room import Room

_DAMAGE = (
    ValueError,
    TypeError,
    AttributeError,
    KeyError,
    OSError,
    EOFError,
    MemoryError,
    RuntimeError,
    TokenError,
)


def read_npz(stream: Stream, options: ReadOptions) -> Listing:
    try:
        content = stream.seekable()
        with zipfile.ZipFile(content) as archive:
            # Its entries widen to 8 bytes each.
            Room().check_loaded(stream.name, 2 * sum(member.file_size for member in archive.infolist()))
        content.seek(0)
        matrix = scipy.sparse.load_npz(content)
        # SciPy trusts the stored indices unless it is asked to check them.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except InputError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{stream.name} is damaged, or no file of scipy.sparse.save_npz ({error}). Save it again."
        ) from None
    limits.check_claim(stream.name, max(matrix.shape), stream.source.size)
    listing = numbered_matrix(stream.name, "SciPy matrix", matrix.shape, ())
    listing.parts = table_parts(cell_table(any_cells(matrix, stream.name)), stream.name, "cell")
    return listing
