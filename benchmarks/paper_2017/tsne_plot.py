"""Figure 4: the true boxes by t-SNE, in the half of the clip not trained on and in other rooms."""

from pathlib import Path

from matplotlib.figure import Figure

from showtell.engines.siamese.network import untrained
from showtell.evaluation.report.tsne import tsne

from . import networks
from .accuracy import GUARD, OBJECTS
from .samples import Clip, Labelled


def run(data: Path, clip: Clip, target: Path) -> None:
    middle = len(clip.frames) // 2
    learned, unseen = clip.frames[: middle - GUARD], clip.frames[middle:]
    taught = Labelled.read(data / "rooms/teach/boxes.json", OBJECTS)
    test = Labelled.read(data / "rooms/test/truth.json", OBJECTS)
    here = Labelled(taught.samples + test.subset("same").samples).within(unseen)
    boxes = Labelled(here.samples + test.subset("elsewhere").samples)
    compared = {
        "Untrained": untrained(0),
        "Siamese, the paper's pairs": networks.as_in_the_paper(clip, learned, 0),
        "Siamese, our pairs": networks.as_in_discover(clip, learned, 0),
    }
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    for axes, (title, network) in zip(figure.subplots(1, 3), compared.items(), strict=True):
        places = tsne(networks.features(network, boxes))
        for number, name in enumerate(OBJECTS):
            own = places[boxes.names == name]
            count, colour = len(here.of([name]).samples), f"C{number}"
            axes.scatter(*own[:count].T, 22, colour, label=name)
            axes.scatter(
                *own[count:].T, 130, colour, marker="*", edgecolors="black", linewidths=0.5
            )
        axes.set(title=title, xticks=[], yticks=[])
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=len(OBJECTS),
        title="Dots: the half of the clip that was not trained on. Stars: other rooms.",
        frameon=False,
    )
    figure.savefig(target, dpi=80)
