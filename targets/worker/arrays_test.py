import runpy
from pathlib import Path

import numpy as np
import pytest

ARRAYS = runpy.run_path(str(Path(__file__).parent / "python" / "opdiff_arrays.py"))


@pytest.mark.parametrize(("number", "name"), [(27, "float6_e2m3fn"), (28, "float6_e3m2fn")])
def test_four_float6_values_take_three_bytes_from_the_lowest_bit_on(number, name):
    codes = np.array([0b000001, 0b111110, 0b010011, 0b101000, 0b111111], np.uint8)
    packed = bytes([0b10_000001, 0b0011_1111, 0b101000_01, 0b00_111111])
    array = codes.view(ARRAYS["dtype_of"](number))
    assert (array.dtype.name, ARRAYS["number_of"](array)) == (name, number)
    assert ARRAYS["pack"](array) == packed
    assert ARRAYS["packed_size"](number, [5]) == len(packed)
    assert ARRAYS["unpack"](packed, number, [5]).tobytes() == codes.tobytes()
