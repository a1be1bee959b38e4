// A problem as the algorithms see it, and their answer.
//
// A piece is a buffer. A group is a set of tied pieces, or a piece on its own, and is placed by
// choosing a pool and a base. Whoever builds the tables has checked every index, and that laying
// all pieces end to end stays below 2^60, so no sum in the core overflows.
#pragma once

#include <cstdint>
#include <vector>

namespace snugfit {

using Bytes = std::int64_t;
using Time = std::int64_t;
using Price = std::int64_t;
using PoolId = int;
using GroupId = int;
using PieceId = int;
using Groups = std::vector<GroupId>;

constexpr Bytes kUnlimited = Bytes{1} << 61;
constexpr PoolId kNoPool = -1;

inline Bytes RoundUp(Bytes value, Bytes unit) { return (value + unit - 1) / unit * unit; }

// The bytes [start, end).
struct Range {
  Bytes start;
  Bytes end;
};

// The sections [first, last). Sections are the stretches between the times that lifetimes name.
struct Span {
  int first;
  int last;
};

// Sorts the spans, and merges those that touch.
void Unite(std::vector<Span> &spans);

// The offsets that equal `residue` modulo `modulus`.
struct Alignment {
  Bytes modulus;
  Bytes residue;

  Bytes Excess(Bytes offset) const {
    if ((modulus & (modulus - 1)) == 0) return (offset - residue) & (modulus - 1);
    return ((offset - residue) % modulus + modulus) % modulus;
  }
  Bytes AlignDown(Bytes offset) const { return offset - Excess(offset); }
  Bytes AlignUp(Bytes offset) const { return AlignDown(offset + modulus - 1); }
  Alignment Shifted(Bytes shift) const { return {modulus, (residue + shift) % modulus}; }
};

// A pool that a group may use, and the alignment of its base there. The residue is its least base.
struct Choice : Alignment {
  PoolId pool;
  Price price;
};

// `upper` may start this far after the start of the piece that holds the overlap.
struct Overlap {
  PieceId upper;
  Bytes distance;
};

struct Piece {
  GroupId group;
  Bytes shift;  // From the group's base.
  Bytes size;
  std::vector<Span> spans;         // Sorted and disjoint; none if the size is 0.
  std::vector<PieceId> conflicts;  // Listed ones: sorted, symmetric, never in the same group.
  std::vector<Overlap> overlaps;   // Sorted by piece, one at most for each.
  bool shares = false;             // Whether it is either end of an overlap.
};

struct Group {
  std::vector<PieceId> pieces;
  std::vector<Choice> choices;  // In order of preference; never empty.
  Bytes extent = 0;             // From the base to the highest end.
  bool fixed = false;           // If so it has one choice, and the residue is its base.

  const Choice *ChoiceOf(PoolId pool) const;
};

// Rows of integers, as NumPy holds them.
template <int kColumns>
struct Table {
  const std::int64_t *cells;
  std::size_t rows;

  const std::int64_t *operator[](std::size_t row) const { return cells + row * kColumns; }
};

struct Tables {
  std::vector<Bytes> capacities;
  Table<5> choices;    // Group, pool, modulus, residue, price.
  Table<3> pieces;     // Group, shift, size.
  Table<3> lifetimes;  // Piece, start, end.
  Table<2> conflicts;  // Piece, piece.
  Table<3> overlaps;   // Lower piece, upper piece, distance.
  Groups fixed;        // They do not clash with each other.
};

// Pools, and all the groups that may use them. No other group may, so parts are solved apart.
struct Part {
  std::vector<PoolId> pools;
  Groups groups;
};

struct Instance {
  explicit Instance(const Tables &tables);

  // How far after `lower`'s start `upper` may start, given that the two conflict.
  Bytes Clearance(PieceId lower, PieceId upper) const;
  bool Conflict(PieceId one, PieceId other) const;
  Groups AllGroups() const;

  // Where a group goes if it fits nowhere: its largest pool.
  const Choice &LastResort(GroupId group) const;

  std::vector<Bytes> capacities;
  std::vector<Bytes> granules;            // For each pool, a number that divides every start in it.
  std::vector<PoolId> pools_by_capacity;  // The smallest first; then in their own order.
  std::vector<Group> groups;
  std::vector<Piece> pieces;
  std::vector<Time> times;  // Section i is [times[i], times[i + 1]).
  std::vector<Part> parts;
};

struct Slot {
  PoolId pool = kNoPool;
  Bytes base = 0;
};

// A slot for each group. No conflict is ever broken, but a group that fits nowhere passes a
// capacity, which shows how much room is missing.
using Slots = std::vector<Slot>;

struct Placement {
  Slots slots;
  bool impossible = false;           // Whether a complete search showed that nothing fits.
  std::vector<Bytes> least_sizes{};  // For each pool, what a search proved, if one ran.
};

// Ranks placements: the least overflow, then the lowest price, then the smallest pools from the
// last to the first. Overflows compare from the smallest pool up, so that a failure is pinned on
// one pool where it can be.
struct Score {
  Score(const Instance &instance, const Groups &groups, const Slots &slots);

  bool operator<(const Score &other) const;
  Bytes Overflow() const;
  Bytes Total() const;

  std::vector<Bytes> overflows;
  Price price = 0;
  std::vector<Bytes> sizes;
};

}  // namespace snugfit
