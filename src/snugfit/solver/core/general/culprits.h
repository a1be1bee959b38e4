// Says which buffers are to blame when nothing fits.
#pragma once

#include "common/controls.h"
#include "common/instance.h"

namespace snugfit {

// Few groups that cannot fit even on their own; none if that cannot be shown. If the bounds do not
// show it and `may_search` is set, the search is run on ever smaller sets.
Groups Culprits(const Instance &instance, bool may_search, Controls &controls);

}  // namespace snugfit
