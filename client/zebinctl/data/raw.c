/* SPDX-License-Identifier: MIT */
#include "zebinctl/data/raw.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "zebinctl/data/file.h"

enum {
    SAMPLE_BYTES = 4 * KIB,
    BYTES_PER_STRAY = 12, /* a heading may be in Latin-1 */
};

static const struct foreign_format formats[] = {
    {".npz", "a NumPy archive", FOREIGN_REFUSED},
    {".jpg", "a JPEG", FOREIGN_REFUSED},
    {".jpeg", "a JPEG", FOREIGN_REFUSED},
    {".gif", "a GIF", FOREIGN_REFUSED},
    {".bmp", "a BMP", FOREIGN_REFUSED},
    {".tif", "a TIFF", FOREIGN_REFUSED},
    {".tiff", "a TIFF", FOREIGN_REFUSED},
    {".webp", "a WebP", FOREIGN_REFUSED},
    {".csv", "CSV", FOREIGN_REFUSED},
    {".tsv", "TSV", FOREIGN_REFUSED},
    {".json", "JSON", FOREIGN_REFUSED},
    {".yaml", "YAML", FOREIGN_REFUSED},
    {".gz", "a compressed file", FOREIGN_REFUSED},
    {".bz2", "a compressed file", FOREIGN_DOUBTED},
    {".xz", "a compressed file", FOREIGN_DOUBTED},
    {".zst", "a compressed file", FOREIGN_DOUBTED},
    {".zip", "a ZIP archive", FOREIGN_DOUBTED},
    {".pbm", "a Netpbm image", FOREIGN_DOUBTED},
    {".pgm", "a Netpbm image", FOREIGN_DOUBTED},
    {".ppm", "a Netpbm image", FOREIGN_DOUBTED},
    {".pnm", "a Netpbm image", FOREIGN_DOUBTED},
    {".pfm", "a PFM image", FOREIGN_DOUBTED},
    {".tga", "a TGA image", FOREIGN_DOUBTED},
    {".exr", "an OpenEXR image", FOREIGN_DOUBTED},
    {".hdr", "a Radiance image", FOREIGN_DOUBTED},
    {".avif", "an AVIF image", FOREIGN_DOUBTED},
    {".heic", "a HEIF image", FOREIGN_DOUBTED},
    {".wav", "a WAV file", FOREIGN_DOUBTED},
    {".xls", "a spreadsheet", FOREIGN_DOUBTED},
    {".xlsx", "a spreadsheet", FOREIGN_DOUBTED},
    {".ods", "a spreadsheet", FOREIGN_DOUBTED},
    {".parquet", "a Parquet file", FOREIGN_DOUBTED},
    {".mat", "a MATLAB file", FOREIGN_DOUBTED},
    {".h5", "an HDF5 file", FOREIGN_DOUBTED},
    {".hdf5", "an HDF5 file", FOREIGN_DOUBTED},
    {".nc", "a NetCDF file", FOREIGN_DOUBTED},
    {".pkl", "a pickle", FOREIGN_DOUBTED},
    {".pt", "a PyTorch file", FOREIGN_DOUBTED},
    {".safetensors", "a safetensors file", FOREIGN_DOUBTED},
    {".yml", "YAML", FOREIGN_IF_TEXT},
    {".xml", "XML", FOREIGN_IF_TEXT},
    {".txt", "text", FOREIGN_IF_TEXT},
};

const struct foreign_format *raw_foreign_format(const char *path)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (has_extension(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

enum raw_look raw_look(const uint8_t *file, uint64_t size)
{
    /* Behind UTF-16's byte-order mark, every other byte of Latin text is 0. */
    bool is_wide = size >= 2 && (!memcmp(file, "\xff\xfe", 2) || !memcmp(file, "\xfe\xff", 2));
    size_t digits = 0, letters = 0, separators = 0, not_utf8 = 0;

    size = MIN(size, SAMPLE_BYTES);
    for (size_t i = 0, length; i < size; i += MAX(length, 1)) {
        uint32_t code_point;

        if (iscntrl(file[i]) && !isspace(file[i]) && (file[i] || !is_wide))
            return RAW_LOOKS_BINARY;
        length = text_decode((const char *)file + i, size - i, &code_point);
        digits += isdigit(file[i]) != 0;
        letters += isalpha(file[i]) != 0;
        separators += isspace(file[i]) || file[i] == ',' || file[i] == ';';
        not_utf8 += !length && !is_wide;
    }
    /* A few floats may happen to have no control bytes, but they seldom pass these tests too. */
    if (!separators || not_utf8 > size / BYTES_PER_STRAY)
        return RAW_LOOKS_BINARY;
    return digits > letters ? RAW_LOOKS_LIKE_NUMBERS : RAW_LOOKS_LIKE_WORDS;
}
