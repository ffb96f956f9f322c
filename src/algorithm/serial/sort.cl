// A radix sort that moves the data back and forth between the arrays and their spares. A survey
// comes first, so that a byte which all keys share costs no pass, and sorted keys cost none at all.
#include "../digits.h"

#define ARRAYS                                                                                     \
    global void *keys, global void *spare_keys, global void *values, global void *spare_values
#define UNSORTED (1u << PASSES)

// A bit for each pass in which a key differs from the first one, and UNSORTED.
INLINE uint survey_span(global const K* keys, size_t begin, size_t end, K flip) {
    const K first = rank_of(keys[0], flip);
    K differing = 0, falls = 0;
    for (size_t i = max(begin, (size_t)1); i < end; ++i) {
        differing |= rank_of(keys[i], flip) ^ first;
        falls |= rank_of(keys[i], flip) < rank_of(keys[i - 1], flip);
    }
    uint found = falls ? UNSORTED : 0;
    for (uint pass = 0; pass < PASSES; ++pass)
        found |= (uchar)(differing >> (8 * pass)) != 0 ? 1u << pass : 0;
    return found;
}

INLINE uint passes_for(uint found) { return found & UNSORTED ? found - UNSORTED : 0; }

INLINE uint passes_of(global const uint* surveys) {
    uint found = 0;
    for (uint group = SCANNED ? get_num_groups(0) - 1 : 0; group < get_num_groups(0); ++group)
        found |= surveys[group];
    return passes_for(found);
}

INLINE bool in_spare(uint passes, uint pass) { return popcount(passes & ((1u << pass) - 1)) & 1; }

INLINE void count_span(uint* counts, global const K* keys, size_t begin, size_t end, K flip,
                       uint pass) {
    for (uint digit = 0; digit < DIGITS; ++digit)
        counts[digit] = 0;
    for (size_t i = begin; i < end; ++i)
        ++counts[digit_of(keys[i], flip, pass)];
}

INLINE void scatter_span(ARRAYS, bool back, uint* places, size_t begin, size_t end, K flip,
                         uint pass) {
    global const K* keys_in = back ? spare_keys : keys;
    global K* keys_out = back ? keys : spare_keys;
    for (size_t i = begin; i < end; ++i) {
        const K key = keys_in[i];
        const uint place = places[digit_of(key, flip, pass)]++;
        keys_out[place] = key;
#if HAS_VALUES
        ((global V*)(back ? values : spare_values))[place] =
            ((global const V*)(back ? spare_values : values))[i];
#endif
    }
}

INLINE void return_span(ARRAYS, uint passes, size_t begin, size_t end) {
    if (!in_spare(passes, PASSES))
        return;
    for (size_t i = begin; i < end; ++i) {
        ((global K*)keys)[i] = ((global const K*)spare_keys)[i];
#if HAS_VALUES
        ((global V*)values)[i] = ((global const V*)spare_values)[i];
#endif
    }
}

// The whole sort on one work-item.
KERNEL sort_alone(ARRAYS, uint n, ulong flip) {
    const uint passes = passes_for(survey_span(keys, 0, n, flip));
    for (uint pass = 0; pass < PASSES; ++pass) {
        if (!(passes >> pass & 1))
            continue;
        const bool back = in_spare(passes, pass);
        uint places[DIGITS];
        count_span(places, back ? spare_keys : keys, 0, n, flip, pass);
        for (uint digit = 0, place = 0; digit < DIGITS; ++digit) {
            const uint count = places[digit];
            places[digit] = place;
            place += count;
        }
        scatter_span(keys, spare_keys, values, spare_values, back, places, 0, n, flip, pass);
    }
    return_span(keys, spare_keys, values, spare_values, passes, 0, n);
}

// Where a span's count of a digit is. SCANNED counts are in the order of the output; others
// are together for each span, so that cores share no cache line.
INLINE uint count_index(uint group, uint digit) {
    return SCANNED ? digit * (uint)get_num_groups(0) + group : group * DIGITS + digit;
}

// One step of the sort on many work-items: the survey, then a count and a scatter for each pass,
// then the return. They are one kernel because drivers compile each kernel at its first launch.
// Where spans are too many for a loop, the host has SCANNED the surveys and the counts.
KERNEL sort_step(ARRAYS, uint n, ulong flip, global uint* surveys, global uint* counts, uint span,
                 uint step) {
    const uint group = get_group_id(0), begin = span_begin(span), end = span_end(span, n);
    if (step == 0) {
        surveys[group] = survey_span(keys, begin, end, flip);
        return;
    }
    const uint passes = passes_of(surveys), pass = (step - 1) / 2;
    if (pass == PASSES)
        return_span(keys, spare_keys, values, spare_values, passes, begin, end);
    if (!(passes >> pass & 1))
        return;
    const bool back = in_spare(passes, pass);
    uint mine[DIGITS];
    if (step % 2 == 1) {
        count_span(mine, back ? spare_keys : keys, begin, end, flip, pass);
        for (uint digit = 0; digit < DIGITS; ++digit)
            counts[count_index(group, digit)] = mine[digit];
        return;
    }
    for (uint digit = 0, place = 0; digit < DIGITS; ++digit) {
        if (SCANNED) {
            mine[digit] = counts[count_index(group, digit)];
            continue;
        }
        for (uint other = 0; other < get_num_groups(0); ++other) {
            if (other == group)
                mine[digit] = place;
            place += counts[count_index(other, digit)];
        }
    }
    scatter_span(keys, spare_keys, values, spare_values, back, mine, begin, end, flip, pass);
}
