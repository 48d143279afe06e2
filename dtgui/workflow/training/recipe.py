"""What the user asks of a training run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dtgui.encoders.image.catalogue import FEATURES
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import method_named
from dtgui.learners.setting import Value

LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True, slots=True)
class Recipe:
    features: str = "classic"
    method: str = "dt-cos"
    seed: int = 0
    everything: bool = False  # learn from held-out pairs too, and so have no figures
    tune: bool = False
    refit_codebooks: bool = False
    settings: Mapping[str, Value] = field(default_factory=dict)  # the method's; tuning keeps them

    def __post_init__(self) -> None:
        method = method_named(self.method)
        if self.features not in FEATURES:
            choices = ", ".join(FEATURES)
            raise DtguiError(f"Unknown image features “{self.features}”. Choose from {choices}.")
        if not 0 <= self.seed <= LARGEST_SEED:
            raise DtguiError(f"The seed must be a whole number from 0 to {LARGEST_SEED}.")
        offered = {setting.name: setting for setting in method.settings}
        for name, value in self.settings.items():
            if name not in offered:
                names = ", ".join(offered) or "none"
                raise DtguiError(f"{method.title} has no setting “{name}”. It has: {names}.")
            if problem := offered[name].problem(value):
                raise DtguiError(problem)

    def settings_for(self, method: str) -> dict[str, Value]:
        """The settings apply to the chosen method, and to its twin with another kernel."""
        same = method_named(method).estimator == method_named(self.method).estimator
        return dict(self.settings) if same else {}
