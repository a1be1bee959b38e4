"""What lies behind the public `Plan`, for tests of the stages that take or make it."""

import snugfit


def plan_models(*models, **options):
    return snugfit.plan(*models, **options)._planned
