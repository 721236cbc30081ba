import cv2
import numpy as np
import pytest
from skimage import data

from sightword.features.silhouette import SIZE, describe_outline, find_outline

HORSE = np.pad(data.horse(), 100, constant_values=True).astype(np.uint8) * 255


def shape_of(grey):
    outline, certainty = find_outline(grey)
    assert certainty == 1
    return describe_outline(outline)


def blank():
    return np.full((300, 300), 255, np.uint8)


@pytest.mark.parametrize(
    "changed",
    [
        255 - HORSE,
        HORSE // 3 + 40,
        cv2.flip(HORSE, 1),
        cv2.warpAffine(
            HORSE, cv2.getRotationMatrix2D((280, 250), 37, 0.6), (600, 500), borderValue=255
        ),
        cv2.imdecode(cv2.imencode(".jpg", HORSE, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0),
    ],
    ids=["inverted", "faded", "mirrored", "turned", "compressed"],
)
def test_a_shape_survives(changed):
    star = cv2.drawMarker(blank(), (150, 150), 0, cv2.MARKER_STAR, 200, 20)
    horse = shape_of(HORSE)
    assert horse.shape == (SIZE,)
    assert np.linalg.norm(shape_of(changed) - horse) < np.linalg.norm(shape_of(star) - horse) / 4


def test_photographs_text_and_blanks_are_not_silhouettes():
    product, page = blank(), blank()
    product[120:180, 120:180] = data.camera()[100:160, 200:260]
    for y in range(40, 300, 40):
        cv2.putText(page, "some lines of text", (10, y), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 0, 2)
    for grey in (data.camera(), product, page, blank()):
        assert find_outline(grey)[1] == 0


def test_a_hairline_has_a_shape():
    assert np.isfinite(shape_of(cv2.rectangle(blank(), (5, 100), (290, 101), 0, -1))).all()
