"""The Open Image Denoise library that ships inside bpy, called directly so that it can be given any image."""

import ctypes
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

import bpy
import numpy as np

from synpano.develop import MARGIN, join_seam

FAST, BALANCED = 4, 5  # OIDNQuality
_CPU, _FLOAT3 = 1, 3  # OIDNDeviceType and OIDNFormat


class Denoiser:
    def __init__(self, quality: int, clean_guides: bool) -> None:
        package = Path(bpy.utils.resource_path("LOCAL")).parent
        self._library = library = ctypes.CDLL(str(min(package.rglob("*OpenImageDenoise.*"))))
        library.oidnNewDevice.restype = library.oidnNewFilter.restype = c_void_p
        self._device = c_void_p(library.oidnNewDevice(_CPU))
        library.oidnCommitDevice(self._device)
        self._filter = c_void_p(library.oidnNewFilter(self._device, b"RT"))
        library.oidnSetFilterBool(self._filter, b"hdr", c_bool(True))
        library.oidnSetFilterInt(self._filter, b"quality", c_int(quality))
        library.oidnSetFilterBool(self._filter, b"cleanAux", c_bool(clean_guides))

    def panorama(self, radiance: np.ndarray, albedo: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """All are [H, W, 3], and wrap round at their sides."""
        wide = (np.pad(image, ((0, 0), (MARGIN, MARGIN), (0, 0)), "wrap") for image in (radiance, albedo, normals))
        return join_seam(self.image(*wide), MARGIN)

    def image(self, radiance: np.ndarray, albedo: np.ndarray, normals: np.ndarray) -> np.ndarray:
        images = [np.ascontiguousarray(image, np.float32) for image in (radiance, albedo.clip(0, 1), normals)]
        result, (height, width, _) = np.empty_like(images[0]), images[0].shape
        for name, image in zip((b"color", b"albedo", b"normal", b"output"), (*images, result), strict=True):
            layout = map(c_size_t, (width, height, 0, 0, 0))
            self._library.oidnSetSharedFilterImage(self._filter, name, c_void_p(image.ctypes.data), _FLOAT3, *layout)
        self._library.oidnCommitFilter(self._filter)
        self._library.oidnExecuteFilter(self._filter)
        message = c_char_p()
        if self._library.oidnGetDeviceError(self._device, ctypes.byref(message)):
            raise RuntimeError(f"denoising failed: {message.value!r}")
        return result
