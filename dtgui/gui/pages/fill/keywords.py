"""Keywords for the images that have no words."""

from dtgui.gui.pages.fill.accepting import Accepting
from dtgui.gui.session import Session
from dtgui.progress import Progress
from dtgui.project.content.predictions import count_predicted
from dtgui.workflow.curation.predicting.group_model import POOL
from dtgui.workflow.curation.predicting.keywords import keyword_group, predict_keywords
from dtgui.workflow.curation.predicting.labeller import Labeller
from dtgui.workflow.curation.predicting.predictions import Predictions


class Keywords(Accepting):
    keywords = True

    def __init__(self, session: Session, labeller: Labeller) -> None:
        super().__init__(session, "keywords", confidence=50)
        self._labeller = labeller
        self.lay_out(self.accepting_layout())

    def inputs(self) -> object:
        overview = self.session.overview
        return overview.leading, overview.images_revision, overview.labels_revision

    def reload(self) -> None:
        project, run = self.session.project, self.session.overview.leading
        if run is None:
            self.ask_for_training("Then dtgui gives your own words to the images that have none.")
            return

        def work(progress: Progress) -> tuple[Predictions, int, int]:
            found = predict_keywords(self._labeller.views(run, progress), most_images=POOL)
            group = keyword_group(project)
            return (found, group.id, count_predicted(project, group.id)) if group else (found, 0, 0)

        self.ask(work, lambda answer: self._show(*answer))

    def nothing_left(self) -> str:
        return "Every image has a text or keywords"

    def _show(self, found: Predictions, group: int, predicted: int) -> None:
        self.predicted.show_count(group, predicted)
        self.show_predictions(found)
        if not (len(found) or predicted):
            self.explain(self.nothing_left(), "dtgui proposes your words for images without any.")
