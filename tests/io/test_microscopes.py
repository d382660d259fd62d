import imagecodecs
import mrcfile
import numpy as np
import pytest
import tifffile
from PIL import Image

from gabor_legion import read_image
from gabor_legion.errors import InputError
from gabor_legion.io.calibration import PixelSize
from gabor_legion.io.images import open_image
from tests.image_files import UTM_33_NORTH, colour, scene

FEI = "[Scan]\r\nPixelWidth=2.5e-008\r\n[Image]\r\nResolutionX=256\r\nResolutionY=170\r\n"
ZEISS = "0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 12.5 nm\r\n"
OLDER_ZEISS = "0\r\nAP_PIXEL_SIZE\r\nPixel Size = 12.5 nm\r\n"
OME = {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"}
GATAN = [(65003, "s", 0, "nm"), (65004, "s", 0, "nm"), (65009, "d", 1, 2.0), (65010, "d", 1, 4.0)]
APERIO = "Aperio Image Library v10\n256x192 J2K Q=70|AppMag = 20|MPP = 0.4990"
STACK = np.stack([scene(), scene()[::-1], 255 - scene()])


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"ome": True, "metadata": OME}, PixelSize(0.5, 0.5, "µm")),
        (
            {"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}},
            PixelSize(0.25, 0.5, "µm"),
        ),
        (
            {"imagej": True, "resolution": (2, 0.002), "metadata": {"unit": "um", "yunit": "nm"}},
            PixelSize(0.5, 0.5, "µm"),
        ),
        ({"extratags": [(34682, "s", 0, FEI)]}, PixelSize(0.025, 0.025, "µm")),
        ({"extratags": [(34118, "s", 0, ZEISS)]}, PixelSize(0.0125, 0.0125, "µm")),
        ({"extratags": [(34118, "s", 0, OLDER_ZEISS)]}, PixelSize(0.05, 0.05, "µm")),
        ({"extratags": GATAN}, PixelSize(0.002, 0.004, "µm")),
        ({"extratags": [(65003, "s", 0, "1/nm"), *GATAN[1:]]}, None),
        ({"description": APERIO, "metadata": None}, PixelSize(0.499, 0.499, "µm")),
        ({"extratags": UTM_33_NORTH}, PixelSize(10, 10, "m")),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"imagej": True, "resolution": (300, 300), "metadata": {"unit": "inch"}}, None),
    ],
)
def test_pixel_size(tmp_path, options, size):
    tifffile.imwrite(tmp_path / "a.tif", scene(), **options)
    assert open_image(tmp_path / "a.tif")[0].pixel_size == size


def test_the_information_bar_that_a_file_declares_is_no_data(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", scene(), extratags=[(34682, "s", 0, FEI)])
    mask = read_image(tmp_path / "a.tif").mask
    assert mask[170:].all()
    assert not mask[:170].any()


@pytest.mark.parametrize("has_bar", [True, False])
def test_the_bar_that_zeiss_draws_is_no_data(tmp_path, has_bar):
    picture = scene().copy()
    if has_bar:
        picture[170:191, 1:-1], picture[171:190, 2:-2], picture[175:185, 20:200:3] = 0, 255, 0
    tifffile.imwrite(tmp_path / "a.tif", picture, extratags=[(34118, "s", 0, ZEISS)])
    assert open_image(tmp_path / "a.tif")[0].caption_row == (170 if has_bar else None)


def test_each_file_of_an_ome_data_set_has_its_own_size(tmp_path):
    sizes = [0.5, 0.125]
    images = "".join(
        f'<Image ID="Image:{k}"><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="256" SizeY="192"'
        f' SizeC="1" SizeZ="1" SizeT="1" PhysicalSizeX="{size}"><TiffData IFD="0" PlaneCount="1">'
        f'<UUID FileName="{k}.ome.tif">urn:uuid:{k}</UUID></TiffData></Pixels></Image>'
        for k, size in enumerate(sizes)
    )
    for k, size in enumerate(sizes):
        schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
        xml = f'<?xml version="1.0"?><OME xmlns="{schema}" UUID="urn:uuid:{k}">{images}</OME>'
        tifffile.imwrite(tmp_path / f"{k}.ome.tif", STACK[k], description=xml, metadata=None)
        (page,) = open_image(tmp_path / f"{k}.ome.tif")
        assert page.pixel_size.x == size
        np.testing.assert_array_equal(page.read()[0], STACK[k])


def test_each_series_has_its_own_size_and_the_photographs_of_a_slide_are_passed_over(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        for size, name in enumerate(["left", "label image", "right", "macro image"], 1):
            tiff.write(STACK[:2], metadata={"axes": "CYX", "Name": name, "PhysicalSizeX": size})
    assert [page.pixel_size.x for page in open_image(tmp_path / "a.ome.tif")] == [1, 3]


def test_aperio_stores_ycbcr_in_jpeg_2000(tmp_path):
    rgb = colour(scene())
    ycbcr = np.asarray(Image.fromarray(rgb).convert("YCbCr"))
    tile = imagecodecs.jpeg2k_encode(ycbcr, codecformat="j2k", mct=False, reversible=True)
    layout = {"shape": rgb.shape, "dtype": "u1", "tile": (192, 256), "photometric": "rgb"}
    about = {"description": APERIO, "metadata": None}
    tifffile.imwrite(tmp_path / "a.svs", iter([tile]), compression=33003, **layout, **about)
    assert np.abs(read_image(tmp_path / "a.svs") - rgb.astype(int)).max() <= 3


@pytest.mark.parametrize("dtype", ["i1", "i2", ">u2", "f2", "f4"])
def test_mrc_sections_are_pages(tmp_path, dtype):
    stack = (STACK // 2).astype(dtype)
    with mrcfile.new(tmp_path / "a.mrc", stack) as mrc:
        mrc.set_extended_header(np.zeros(80, "u1"))
        mrc.voxel_size = 2.5
    pages = open_image(tmp_path / "a.mrc")
    np.testing.assert_array_equal([page.read()[0] for page in pages], stack)
    assert pages[2].pixel_size == PixelSize(0.00025, 0.00025, "µm")


def test_the_bytes_of_imod_are_unsigned(tmp_path):
    mrcfile.write(tmp_path / "a.mrc", scene().view(np.int8))
    with (tmp_path / "a.mrc").open("r+b") as file:
        file.seek(152)
        file.write(b"IMOD\0\0\0\0")
    np.testing.assert_array_equal(read_image(tmp_path / "a.mrc"), scene(), strict=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("channels.tif", {"imagej": True, "metadata": {"axes": "CYX"}}),
        ("depths.ome.tif", {"metadata": {"axes": "ZYX"}}),
        ("plain.tif", {"photometric": "minisblack", "metadata": None, "compression": "zlib"}),
        ("planar.tif", {"photometric": "rgb", "planarconfig": "separate"}),
        ("a.npy", {}),
    ],
)
def test_axes_overrule_the_file(tmp_path, name, options):
    path = tmp_path / name
    (np.save if name == "a.npy" else tifffile.imwrite)(path, STACK, **options)
    np.testing.assert_array_equal([page.read()[0] for page in open_image(path, axes="ZYX")], STACK)
    (page,) = open_image(path, axes="CYX")
    np.testing.assert_array_equal(page.read()[0], np.moveaxis(STACK, 0, 2))
    with pytest.raises(InputError, match=r"--axes TCYX does not fit .* \(3, 192, 256\)"):
        open_image(path, axes="TCYX")
