"""Exchanges arrays between NumPy and weft through DLPack: python3 exchange.py LIBRARY, built from module.cpp."""

import ctypes
import sys
import unittest
import weakref

import numpy as np


def declare(function, result, *parameters):
    function.restype, function.argtypes = result, parameters
    return function


# PyDLL keeps the interpreter's lock.
weft = ctypes.PyDLL(sys.argv.pop(1))
pointer, text, api = ctypes.c_void_p, ctypes.c_char_p, ctypes.pythonapi
declare(weft.last_message, text)
declare(weft.transposed, pointer, pointer, ctypes.c_bool, text)
declare(weft.doubled, pointer, pointer)
new_capsule = declare(api.PyCapsule_New, ctypes.py_object, pointer, text, pointer)
open_capsule = declare(api.PyCapsule_GetPointer, pointer, ctypes.py_object, text)
rename_capsule = declare(api.PyCapsule_SetName, ctypes.c_int, ctypes.py_object, text)

# A capsule does not copy its name.
NAMES = {False: (b"dltensor", b"used_dltensor"), True: (b"dltensor_versioned", b"used_dltensor_versioned")}
VERSION = np.lib.NumpyVersion(np.__version__)
FORMS = [False, True] if VERSION >= "2.1.0" else [False]
TYPES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128".split()
TYPES += ["bool"] if VERSION >= "1.25.0" else []


class Exported:
    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **_):
        return self.capsule

    def __dlpack_device__(self):
        return 1, 0


def call(function, array, *arguments, versioned=False):
    name, used = NAMES[versioned]
    capsule = array.__dlpack__(max_version=(1, 0)) if versioned else array.__dlpack__()
    result = function(open_capsule(capsule, name), *arguments)
    if not result:
        raise ValueError(weft.last_message().decode())
    rename_capsule(capsule, used)
    return np.from_dlpack(Exported(new_capsule(result, name, None)))


def transposed(array, versioned=False, dtype=None):
    return call(weft.transposed, array, versioned, (dtype or array.dtype.name).encode(), versioned=versioned)


def layouts(whole):
    return [whole, whole.T, whole[1:, ::2, 1:4], whole[::-1, :, ::-2], whole[:, 1], whole[1, 2, 3, ...], whole[:, :0],
            whole[:, None], whole.reshape(3, 1, 2, 1, 2, 1, 5, 1)]


class Exchange(unittest.TestCase):
    def test_every_type_and_layout_goes_there_and_back_and_only_a_flipped_one_is_copied(self):
        for versioned in FORMS:
            for dtype in TYPES:
                for array in layouts(np.arange(60).reshape(3, 4, 5).astype(dtype)):
                    with self.subTest(versioned=versioned, dtype=dtype, shape=array.shape, strides=array.strides):
                        result = transposed(array, versioned)
                        self.assertEqual((result.dtype, result.shape), (array.dtype, array.T.shape))
                        np.testing.assert_array_equal(result, array.T)
                        is_flipped = min(array.strides, default=0) < 0
                        self.assertGreaterEqual(min(result.strides, default=0), 0)
                        self.assertTrue(array.size == 0 or (result.ctypes.data != array.ctypes.data) == is_flipped)

    def test_weft_writes_exactly_the_elements_of_a_view(self):
        whole = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
        expected = whole.copy()
        results = []
        for array, reference in zip(layouts(whole), layouts(expected)):
            reference *= 2
            results.append((call(weft.doubled, array), reference.copy()))
            np.testing.assert_array_equal(whole, expected)
        # Only NumPy has kept these alive.
        for result, reference in results:
            np.testing.assert_array_equal(result, reference)

    def test_an_array_lives_until_weft_lets_go(self):
        for versioned in FORMS:
            array = np.ones((2, 3))
            alive = weakref.ref(array)
            result = transposed(array, versioned)
            del array
            self.assertIsNotNone(alive())
            del result
            self.assertIsNone(alive())

    def test_a_refused_array_is_freed_by_its_capsule(self):
        for array, message in [(np.ones(2), "the elements are double, not float"),
                               (np.ones(2, np.complex64), "the elements are complex<float>, not float"),
                               (np.ones([1] * 9, np.float32), "0 to 8 axes, not 9")]:
            references = sys.getrefcount(array)
            with self.assertRaisesRegex(ValueError, message):
                transposed(array, dtype="float32")
            self.assertEqual(sys.getrefcount(array), references)

    @unittest.skipUnless(True in FORMS, "read-only arrays need NumPy 2.1")
    def test_a_broadcast_stays_read_only(self):
        result = transposed(np.broadcast_to(np.arange(3.0), (2, 3)), versioned=True)
        self.assertEqual(result.strides, (8, 0))
        self.assertFalse(result.flags.writeable)


unittest.main()
