"""The published models that dtgui runs, each pinned to its exact files."""

from dataclasses import dataclass

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.model"


@dataclass(frozen=True, slots=True)
class PublishedFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True, slots=True)
class PublishedModel:
    name: str
    title: str
    repository: str  # on Hugging Face
    revision: str
    width: int  # of its vectors
    files: tuple[PublishedFile, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def folder_variable(self) -> str:
        return f"DTGUI_{self.name.upper()}_DIR"

    @property
    def file_names(self) -> str:
        return " and ".join(file.name for file in self.files)


MODELS = {
    "dinov2": PublishedModel(
        "dinov2",
        "DINOv2",
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        384,
        (
            PublishedFile(
                WEIGHTS,
                88_249_960,
                "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            ),
        ),
    ),
    "siglip2": PublishedModel(
        "siglip2",
        "SigLIP 2",
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        768,
        (
            PublishedFile(
                TOKENIZER,
                4_241_003,
                "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
            ),
            PublishedFile(
                WEIGHTS,
                1_500_800_904,
                "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
            ),
        ),
    ),
}
