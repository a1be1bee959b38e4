// Sets of small numbers, 64 to a word.
#pragma once

#include <cstdint>
#include <vector>

#ifdef _MSC_VER
#include <intrin.h>
#endif

#include "common/instance.h"

namespace snugfit {

using Word = std::uint64_t;

inline int WordsFor(int bits) { return (bits + 63) / 64; }
inline Word BitOf(int index) { return Word{1} << (index & 63); }

// The word must not be zero.
#ifdef _MSC_VER
inline int LowestBit(Word word) {
  unsigned long index;
  return _BitScanForward64(&index, word), index;
}
inline int HighestBit(Word word) {
  unsigned long index;
  return _BitScanReverse64(&index, word), index;
}
#else
inline int LowestBit(Word word) { return __builtin_ctzll(word); }
inline int HighestBit(Word word) { return 63 - __builtin_clzll(word); }
#endif

// The bits of the word numbered `word` that stand for numbers in `span`.
inline Word MaskOf(Span span, int word) {
  Word mask = ~Word{0};
  if (word == span.first >> 6) mask <<= span.first & 63;
  if (word == (span.last - 1) >> 6) mask &= ~Word{0} >> (63 - ((span.last - 1) & 63));
  return mask;
}

class Bits {
 public:
  explicit Bits(int size) : words_(WordsFor(size)) {}

  bool Has(int index) const { return words_[index >> 6] & BitOf(index); }
  void Add(int index) { words_[index >> 6] |= BitOf(index); }
  void Remove(int index) { words_[index >> 6] &= ~BitOf(index); }
  Word word(int number) const { return words_[number]; }

  void Add(Span span) {
    for (int at = span.first >> 6; at < WordsFor(span.last); ++at) words_[at] |= MaskOf(span, at);
  }

  void Keep(const Bits &others) {
    for (std::size_t at = 0; at < words_.size(); ++at) words_[at] &= others.words_[at];
  }

  bool Meets(Span span) const {
    for (int at = span.first >> 6; at < WordsFor(span.last); ++at) {
      if (words_[at] & MaskOf(span, at)) return true;
    }
    return false;
  }

  // The greatest member up to `index`. There must be one.
  int AtOrBefore(int index) const {
    int at = index >> 6;
    Word word = words_[at] & (~Word{0} >> (63 - (index & 63)));
    while (!word) word = words_[--at];
    return at * 64 + HighestBit(word);
  }

  template <typename Visit>
  void ForEach(Span span, const Visit &visit) const {
    for (int at = span.first >> 6; at < WordsFor(span.last); ++at) {
      for (Word word = words_[at] & MaskOf(span, at); word; word &= word - 1) {
        visit(at * 64 + LowestBit(word));
      }
    }
  }

 private:
  std::vector<Word> words_;
};

}  // namespace snugfit
