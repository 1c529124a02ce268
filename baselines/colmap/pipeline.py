"""A script: COLMAP on a staged folder of panoramas. It imports nothing of ours, which would count in its time."""

import sys
from pathlib import Path

import pycolmap
from pycolmap import panorama


def reconstruct(given: Path, output: Path, seed: int, threads: int) -> dict[int, pycolmap.Reconstruction]:
    options = panorama.PanoramaReconstructionOptions(
        mapper=panorama.Mapper.GLOBAL,
        render_type=panorama.PanoRenderType.SPHERICAL,
        random_seed=seed,
        num_threads=threads,
        use_gpu=False,
        show_progress=False,
    )
    if not (given / "mask.png").exists():
        return panorama.reconstruct(given / "rgb", output, options)
    # That call takes no mask. Its spherical stage keeps the features that a database already has.
    pycolmap.set_random_seed(seed)
    pycolmap.extract_features(
        output / "database.db",
        given / "rgb",
        camera_mode=pycolmap.CameraMode.SINGLE,
        reader_options=pycolmap.ImageReaderOptions(camera_model="EQUIRECTANGULAR", camera_mask_path=given / "mask.png"),
        extraction_options=pycolmap.FeatureExtractionOptions(use_gpu=False, num_threads=threads),
    )
    return panorama.run_spherical(given / "rgb", options, output / "database.db", output)


def main(given: Path, output: Path, seed: int, threads: int) -> None:
    rows = [line.split() for line in (given / "rgb.txt").read_text().splitlines() if not line.startswith("#")]
    times = {Path(name).name: time for time, name in rows}
    models = reconstruct(given, output, seed, threads).values()
    # Separate models share no frame of reference, so only the largest counts.
    largest = max(models, key=lambda model: model.num_reg_images(), default=pycolmap.Reconstruction())
    with (output / "trajectory.txt").open("w") as file:
        for image in largest.images.values():
            if image.has_pose:
                world_from_camera = image.cam_from_world().inverse()
                print(times[image.name], *world_from_camera.translation, *world_from_camera.rotation.quat, file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
