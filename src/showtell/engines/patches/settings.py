"""The default engine's tuned constants."""

from __future__ import annotations

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Effort:
    """How much one shot is looked at."""

    scene_patches: int
    other_turns: int
    from_afar: bool


@dataclass(frozen=True)
class LearningSettings:
    """All that shapes an encoding or an object model, and so is part of the caches' key."""

    # Features
    tint_share: float = 0.26  # of the cosine between two patches
    relight: bool = True  # take the lamp's colour and strength out of every picture

    kind_share: float = 0.2  # of the cosine between two shapes; the rest is the instance features'

    # Encoding a shot
    least_figure: float = 0.3  # IoU with its box, under which a cut-out has lost the thing
    far_context: float = 3.5  # leaves the thing about three patches wide, as across a room
    centres: int = 96  # of each kind of patch
    clear: float = 0.05  # a patch with less of any view in it is background
    # A photo may be all there is, but the frames of a clip share the work.
    photo: Effort = Effort(scene_patches=400, other_turns=3, from_afar=True)
    clip: Effort = Effort(scene_patches=196, other_turns=1, from_afar=False)

    # Object models
    sharpness: float = 4.5  # the kernel is exp(sharpness * (cosine - 1))
    ridge: float = 0.6
    same_thing: float = 0.85  # cosine over which a "background" patch is another copy of the object
    nearest_negatives: int = 160
    # background in the object's colours, so that colour alone cannot pass
    repainted_negatives: int = 64
    mining_rounds: int = 2  # each makes hard negatives of the head's worst mistakes
    hardest: int = 192
    mined_negatives: int = 48
    prefilter_parts: int = 4  # one direction cannot hold all the sides and parts of a thing
    prefilter_ridge: float = 3.0
    on_centres: int = 160
    beside_centres: int = 96
    most_shapes: int = 64
    prototypes: int = 6  # mean shapes, by which the gallery shortlists the object

    # Comparing
    part_shown: int = 5  # times its usual share that a colour may take of what is in view
    other_lamp: float = 0.03  # the cost of explaining a colour by the light
    weigh_colour: bool = True  # whether the colour signature has a say in the score


@dataclass(frozen=True)
class PatchSettings(LearningSettings):
    """With those of a search, which change nothing that was learned."""

    # Shortlisting
    most_shortlisted: int = 10
    shortlist_reach: float = 0.12  # cosine behind the nearest: an object further off cannot win

    # Proposals
    frame_patches: int = 588  # of one pass: fewer lose small things in a crowded scene
    quick_patches: int = 300  # in its place, for footage between full searches
    coarsest_patch: int = 40  # pixels: a thing 60 wide then still fills one or two
    most_tiles: int = 4
    fineness: int = 4  # times the patches, in a thorough search's second pass
    close_patches: int = 200  # of a close look, which gets more rather than patches wider than:
    close_patch: int = 20  # pixels: a thing 32 wide then still fills one or two
    small_thing: float = 1.5  # usual patches across: a larger one needs no close look
    small_peak: float = 0.2  # a small thing responds weakly, but its crop tells
    shortlist: int = 24  # objects whose heads are run on one picture
    prefilter_level: float = 0.1  # a head stays silent on a patch that its prefilter rates lower
    faintest: float = 0.08  # response under which a patch is background
    least_peak: float = 0.16  # a thing seen once, from another side, responds about this much
    contested: float = 0.75  # of the strongest head's response: weaker heads yield the patch to it
    body: float = 0.5  # of a blob's peak: the level of its outline

    # Verification
    outliners: int = 3  # of a proposal's objects, those that get to draw its outline
    well_framed: float = 0.5  # IoU of the box looked at and the box found; under it, look again
    cut_off: float = 0.04  # of the crop's border: a region that reaches more gets a wider crop
    surely_whole: float = 1.5  # log odds that a part seldom reaches
    most_misses_in_a_peak: int = 2
    near_miss: float = -1.5  # log odds over which the rest of a peak is still worth its crops
    beyond_saving: float = -3.5  # log odds under which a thorough search looks no further
    worth_another_crop: float = 0.24  # mean response: a fainter region's score does not recover
    hopeless: float = 0.35  # a weaker proposal seldom reaches the default threshold
    faint_echo: float = 0.55  # of the strength with which its object was found elsewhere
    stands_on: float = 0.25  # of a find's box: a smaller one is another thing, on or before it
    copy_likeness: float = 0.8  # cosines over which two regions of one picture are copies
    copy_colours: float = 0.93
    # Pieces are one thing if they gain these log odds together. If they share this much of their
    # masks, they may even lose some, since a part scores nearly as its whole does.
    better_joined: float = 0.25
    seamless: float = 0.1
    worse_joined: float = -0.5
    ill_proportioned: float = 0.4  # elongation lost together: they are copies, and need no crop
    same_box: float = 0.5  # IoU
    same_region: float = 0.6  # shares of a region, and of a box
    nested: float = 0.8

    # Naming
    close_call: float = 3.0  # log odds behind the leader within which a rival gets a run-off
    cues_say: float = 0.2  # votes for one of log odds: with few views the run-off knows too little
    run_off_ridge: float = 0.02
    # A thing this vivid and this plain has twins that only colour tells from it.
    one_colour: float = 0.6
    featureless: float = 0.75

    # Levels, in log odds
    # Of another taught thing's view: from where an object is held to more, and to the most. Things
    # taught on one ground by one camera come near the first without being of a sort.
    strangers: tuple[float, float] = (1.5, 2.25)
    strictest: float = -3.0  # a lower level would refuse the thing itself on an ordinary day
    level_spread: float = 1.0  # how far off all of an object's log odds may be
    sight_spread: float = 3.0  # and those of a sight that is unlike any lesson's, by themselves
    answer_reach: float = 0.5  # `unlikeness` over which an answer's say falls to a third
    same_sight: float = 0.045  # `unlikeness` within which an answer simply holds
    nearer: float = 0.3  # of that to the nearest view: how much further a no holds

    @property
    def learning(self) -> LearningSettings:
        names = (one.name for one in fields(LearningSettings))
        return LearningSettings(**{name: getattr(self, name) for name in names})
