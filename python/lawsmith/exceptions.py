"""The warnings and errors that a fit or a prediction can raise, for users to filter or catch."""


class NoDiscoveriesWarning(UserWarning):
    """No term passed the screen."""


class NoDiscoveriesError(RuntimeError):
    """No term passed the screen, and `on_no_discoveries` is "raise"."""


class DegenerateFitWarning(UserWarning):
    """The equation predicts the held-out rows worse than their mean does."""


class ExtrapolationWarning(UserWarning):
    """New rows lie far beyond the training data, or where the equation is undefined."""


class OutlierWarning(UserWarning):
    """Some responses lie too far from the equation to be noise, and were left out of the fit."""


class TimeLimitWarning(UserWarning):
    """`max_time` ended the search, so a longer one may find a better equation."""


class UnseenLevelWarning(UserWarning):
    """A column of levels or of specimens holds a label that the training table did not."""


class IdentifiabilityWarning(UserWarning):
    """The data cannot separate some constants of a formula."""


class UnderstatedNoiseWarning(UserWarning):
    """The rows scatter more than their stated standard deviations allow."""
