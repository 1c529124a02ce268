"""S3PO-GS (Cheng et al., ICCV 2025), re-implemented on the front face with classical matches and depth."""

from baselines.monogs.config import QUICK
from baselines.s3po.system import S3po, S3poConfig
from cubesplat.runs.method import Method

METHOD = Method("s3po-gs", "S3PO-GS (re-implemented)", S3poConfig(), S3po, QUICK, resumable=True)
