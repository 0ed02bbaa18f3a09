"""The `siamese` engine's tuned constants. The paper gives none of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SiameseSettings:
    """All that shapes a network or a search. Every field is part of the caches' key."""

    # Examples
    context: float = 1.15  # a crop is this much larger than its box, to hold the thing's outline
    clutter_per_shot: int = 32
    strays: int = 8  # tries, for each view, at a box that frames it badly
    badly_framed: float = 0.35  # IoU: well under the 0.5 that makes a box right
    most_clutter: int = 4000  # more than this would never be drawn in one training
    other_colours: float = 0.7  # Bhattacharyya coefficient under which patches are different things

    # Augmentation
    rotation: float = 0.25  # radians either way: things stand upright, but for the camera's tilt
    translation: float = 0.08  # of the crop's side: about as far as a saliency box is off
    shear: float = 0.15
    zoom: float = 1.2
    relighting: float = 0.5  # stops, in teaching only: another room has other lamps

    # Training
    seed: int = 0
    groups_at_once: int = 12
    patches_at_once: int = 48
    clutter_at_once: int = 32
    learning_rate: float = 0.006  # Adam's, at its highest
    easy: float = 0.02  # the difficulty of clutter beyond the margin, which is still drawn at times
    fewest_steps: int = 150
    steps_per_view: int = 5
    most_steps: int = 1500
    steps_per_tubelet: int = 40
    most_tubelet_steps: int = 600

    # Proposals
    levels: tuple[float, ...] = 0.38, 0.2, 0.55, 0.28, 0.7, 0.12  # of a blob's peak: none suits all
    same_box: float = 0.8  # IoU
    colour_blur: float = 0.6  # bins: how far the light may shift a colour
    smoothing: float = 1.5  # cells: joins the print on a label
    rarity: float = 3.0  # a colour so many times as common on the object as elsewhere gives 0.5
    colour_levels: tuple[float, ...] = 0.4, 0.65
    most_objects: int = 8  # whose colours are sought in one picture
    most_blobs: int = 2  # of each of those, at each level

    # Searching
    most_regions: int = 16
    same_region: float = 0.5
    # Of a box's size. A third round only finds scraps that fool the network.
    strides: tuple[float, ...] = 0.25, 0.12
    most_views: int = 64  # of one object, kept to bear out its name
    softening: float = 0.35  # a power under 1: where edges are counts for more than their contrast
    # Log odds for each of `SiameseCues`, and a bias, as scripts/fit_siamese_scores.py prints them.
    weights: tuple[float, ...] = -4.2, 2.9, 5.9, -6.6
