// The Python module snugfit.solver._core. Only this file knows of Python.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "general/algorithms.h"
#include "general/bounds.h"
#include "general/culprits.h"
#include "general/greedy.h"
#include "strip/intervals.h"

namespace nb = nanobind;

namespace snugfit {
namespace {

template <int kColumns>
using Array =
    nb::ndarray<const std::int64_t, nb::shape<-1, kColumns>, nb::c_contig, nb::device::cpu>;

template <int kColumns>
Table<kColumns> View(const Array<kColumns> &array) {
  return {array.data(), array.shape(0)};
}

void Construct(Instance *instance, const std::vector<Bytes> &capacities, const Array<5> &choices,
               const Array<3> &pieces, const Array<3> &lifetimes, const Array<2> &conflicts,
               const Array<3> &overlaps, const Groups &fixed) {
  new (instance) Instance({capacities, View<5>(choices), View<3>(pieces), View<3>(lifetimes),
                           View<2>(conflicts), View<3>(overlaps), fixed});
}

template <auto kField>
auto Column(const Placement &placement) {
  std::vector<std::int64_t> column;
  for (const Slot &slot : placement.slots) column.push_back(slot.*kField);
  return column;
}

Placement InOrder(const Instance &instance, const Groups &order) {
  Budget unlimited(kEndlessWork);
  return {FirstFit(instance, order, unlimited)};
}

template <Key kFirst, Key kSecond>
Placement Greedy(const Instance &instance) {
  return InOrder(instance, Orders(instance).By({kFirst, kSecond}, instance.AllGroups()));
}

Bytes Pressure(const Instance &instance) {
  return HighestPeak(instance, instance.AllGroups()).bytes;
}

void ConstructControls(Controls *controls, std::optional<double> seconds, double effort,
                       std::uint64_t seed, int threads, bool stop_at_fit) {
  new (controls) Controls{seconds, effort, seed, threads, stop_at_fit, {}};
}

// The columns are all of one length.
template <typename Cell>
using Vector = nb::ndarray<Cell, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Input = Vector<const std::int64_t>;

Bytes PackColumns(const Input &lower, const Input &upper, const Input &size, const Input &alignment,
                  Bytes capacity, Controls &controls, const Vector<std::int64_t> &offsets) {
  const Columns columns{size.shape(0), lower.data(), upper.data(), size.data()};
  return PackIntervals(columns, alignment.data(), capacity, controls, offsets.data());
}

auto ClashInColumns(const Input &lower, const Input &upper, const Input &size,
                    const Input &offsets) {
  return FindClash({size.shape(0), lower.data(), upper.data(), size.data()}, offsets.data());
}

}  // namespace
}  // namespace snugfit

NB_MODULE(_core, module) {
  using namespace snugfit;
  using namespace nb::literals;
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;

  module.attr("UNLIMITED") = kUnlimited;

  nb::class_<Peak>(module, "Peak")
      .def_ro("bytes", &Peak::bytes)
      .def_ro("time", &Peak::time)
      .def_ro("pieces", &Peak::pieces);

  nb::class_<Placement>(module, "Placement")
      .def_prop_ro("pools", &Column<&Slot::pool>)
      .def_prop_ro("bases", &Column<&Slot::base>)
      .def_ro("impossible", &Placement::impossible)
      .def_ro("least_sizes", &Placement::least_sizes);

  nb::class_<Controls>(module, "SearchControls")
      .def("__init__", &ConstructControls, "seconds"_a.none(), "effort"_a, "seed"_a, "threads"_a,
           "stop_at_fit"_a)
      .def("stop", [](Controls &self) { self.monitor.stopped = true; })
      .def_ro("effort_spent", &Controls::effort_spent)
      .def_prop_ro("size", [](const Controls &self) { return self.monitor.size.load(); })
      .def_prop_ro("lower_bound",
                   [](const Controls &self) { return self.monitor.lower_bound.load(); });

  nb::class_<Instance>(module, "Instance")
      .def("__init__", &Construct, "capacities"_a, "choices"_a, "pieces"_a, "lifetimes"_a,
           "conflicts"_a, "overlaps"_a, "fixed"_a)
      .def("pressure", &Pressure)
      .def("lower_bound", &LeastTotal)
      .def("peak", &HighestPeak, "groups"_a, "pool"_a);

  module.def("first_fit", &InOrder, "instance"_a, "order"_a, Unlocked());
  module.def("greedy_by_size", &Greedy<Key::kSize, Key::kConflicts>, "instance"_a, Unlocked());
  module.def("greedy_by_conflicts", &Greedy<Key::kConflicts, Key::kSize>, "instance"_a, Unlocked());
  module.def("hill_climb", &HillClimb, "instance"_a, "controls"_a, Unlocked());
  module.def("search", &Search, "instance"_a, "controls"_a, Unlocked());
  module.def("culprits", &Culprits, "instance"_a, "may_search"_a, "controls"_a, Unlocked());
  module.def("pack_intervals", &PackColumns, "lower"_a, "upper"_a, "size"_a, "alignment"_a,
             "capacity"_a, "controls"_a, "offsets"_a.noconvert(), Unlocked());
  module.def("find_clash", &ClashInColumns, "lower"_a, "upper"_a, "size"_a, "offsets"_a,
             Unlocked());
}
