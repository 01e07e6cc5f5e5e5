"""The constants of each stage that were not fitted. Users set `FusionParameters`; these are for experiments."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContextConfig:
    light: bool = True
    ego_motion: bool = True
    distractor_map: bool = True
    background: bool = True  # remembering the distractors that something has passed in front of
    distractor_memory: float = 20.0  # seconds
    background_memory: float = 300.0  # seconds
    exposure_memory: float = 10.0  # seconds; small errors in the light's drift must not add up for ever


@dataclass(frozen=True)
class AppearanceConfig:
    network: bool = True  # without it, the mask is the expected shape at the target's depth
    correlation_filter: bool = True
    view_bank: bool = True  # without it, only the first view is kept
    update_interval: float = 0.15  # seconds; at video rate, one frame has little to add to the last
    learnable: float = 1.5  # log odds from which a sighting teaches
    sure: float = 3.0  # log odds from which a secure target's model is a checkpoint
    bankable: float = -2.0  # log odds by looks alone, from which a view may join the bank
    bankable_quality: float = 0.3  # and the least quality of its mask
    sliver: float = 0.07  # of the target; any less could be anything
    least_promise: float = 0.04  # of the shape, that depth and colour allow; any less is not worth a mask
    distractor_penalty: float = 0.8  # the share of its colour odds that a distractor's cell loses


@dataclass(frozen=True)
class SearchConfig:
    proposals: bool = True
    look_alikes: bool = True  # looking at other things, and following them, while the target is in sight
    second_look: bool = True  # behind what has come in front of the predicted place
    known_penalty: float = 0.8  # the share of its claim to a look that a distractor loses
    sure: float = 2.0  # log odds from which no other place is examined
    look_rate: float = 18.0  # places a second while searching; frames that come faster share them out
    scouting_interval: float = 0.5  # seconds between looks at other things
    inhibition: float = 3.0  # seconds for which a place that was examined is passed over, unless it changes
    promising: float = -3.0  # log odds from which a tentative track is examined again


@dataclass(frozen=True)
class IdentityConfig:
    """Bars and margins are in log odds."""

    sequential_test: bool = True  # without it, one good frame confirms a candidate
    rollback: bool = True  # without it, a confirmed candidate is never revoked or replaced
    grace: float = 0.8  # seconds unseen, after which a sighting is tentative
    doubtful: float = 1.5  # under which a sighting puts a secure target on probation
    continuity: float = 1.0  # for a candidate in the predicted place, while the target is being followed
    crossing: float = 3.0  # against something else that passes before or behind it
    single_frame: float = 1.0  # the doubt of one frame alone, which more frames divide
    excluded: float = 1.5  # against a tentative track that was surely seen beside the target
    view_gain: float = 0.7  # independent looks that each e-fold of distinct views is worth
    poor_looks: float = -1.5  # new views count against a track under this, and for it over the next
    good_looks: float = 0.8
    bar_growth: float = 0.7  # for each e-fold of seconds searched, and of tracks turned down
    highest_bar: float = 2.2
    likely_place: float = 1.0  # the log likelihood of a place, at which its bar is halved
    secure: float = 4.0  # the belief at which probation ends, plus twice the bar
    prior_memory: float = 4.0  # seconds for which having been found in a likely place counts, on probation
    kept: float = 1.5  # the belief under which a target on probation is given up as soon as it is lost
    revoked: float = -1.5  # over the bar, at which a target on probation is given up
    switch_margin: float = 4.0  # by which a claimant's looks must beat the incumbent's
    claimant_looks: float = 1.0  # the least that those looks must be
    exclusion_memory: float = 20.0  # seconds
    exclusion_margin: float = 6.0  # more, if the two were seen together while the incumbent was beyond doubt


@dataclass(frozen=True)
class GlanceConfig:
    glances: bool = True
    shelf_life: float = 0.14  # seconds for which an examination serves
    most_change: float = 0.8  # of its look, in the cells of shift that would change it as much
    most_hidden: float = 0.15  # of a target that is calm
    most_disturbed: float = 0.15  # of its area


@dataclass(frozen=True)
class FusionConfig:
    context: ContextConfig = ContextConfig()
    appearance: AppearanceConfig = AppearanceConfig()
    search: SearchConfig = SearchConfig()
    identity: IdentityConfig = IdentityConfig()
    glance: GlanceConfig = GlanceConfig()
