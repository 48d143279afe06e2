"""Importing the two libraries that would report on their use, with that switched off.

Each reads its switch from the environment as it loads, so no other module imports them.
"""

import os
from types import ModuleType


def load_onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # on Windows they have a switch of their own
    return onnxruntime


def load_hub_client() -> ModuleType:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub.constants

    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was loaded before
    # Most users of Windows may make no links. The client then moves the file, which serves as well.
    huggingface_hub.constants.HF_HUB_DISABLE_SYMLINKS_WARNING = True
    return huggingface_hub
