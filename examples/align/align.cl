// Smith-Waterman scores with affine gaps. Group (x, y) aligns subject x with query first_query + y.
//
// The shorter sequence gives the rows, which are dealt out to the work-items in bands. Each runs
// one column behind the one above, from which it gets the band's top edge through `edges`.
// A pair whose rows do not fit in `rows` scores TOO_LONG.
kernel void align(global int* scores, ulong first_query,
                  global const uchar* queries, global const ulong* query_starts,
                  global const uchar* subjects, global const ulong* subject_starts,
                  global const char* matrix, int open, int extend,
                  local int2* rows, int capacity, local int2* edges) {
    const int item = get_local_id(0), items = get_local_size(0);
    const size_t subject = get_group_id(0), query = first_query + get_group_id(1);
    const int query_length = query_starts[query + 1] - query_starts[query];
    const int subject_length = subject_starts[subject + 1] - subject_starts[subject];
    queries += query_starts[query];
    subjects += subject_starts[subject];

    global const uchar* down = query_length < subject_length ? queries : subjects;
    global const uchar* across = query_length < subject_length ? subjects : queries;
    const bool fits = min(query_length, subject_length) <= capacity;
    const int height = fits ? min(query_length, subject_length) : 0;
    const int width = fits ? max(query_length, subject_length) : 0;
    const int band = (height + items - 1) / items;
    const int top = min(item * band, height), bottom = min(top + band, height);

    // In a cell, x is the score and y the best score that ends in a gap.
    for (int i = top; i < bottom; ++i)
        rows[i] = 0;
    int best = 0, corner = 0;
    for (int step = 0; step < width + items; ++step) {
        const int column = step - item;
        if (column >= 0 && column < width) {
            global const char* match = matrix + across[column] * LETTERS;
            int2 above = item == 0 ? (int2)0 : edges[2 * (item - 1) + (column & 1)];
            int diagonal = corner;
            corner = above.x;
            for (int i = top; i < bottom; ++i) {
                const int2 left = rows[i];
                const int gap_across = max(left.y, left.x - open) - extend;
                const int gap_down = max(above.y, above.x - open) - extend;
                const int score = max(max(0, diagonal + match[down[i]]), max(gap_across, gap_down));
                diagonal = left.x;
                rows[i] = (int2)(score, gap_across);
                above = (int2)(score, gap_down);
                best = max(best, score);
            }
            edges[2 * item + (column & 1)] = above;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    edges[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        for (int other = 1; other < items; ++other)
            best = max(best, edges[other].x);
        scores[get_group_id(1) * get_num_groups(0) + subject] = fits ? best : TOO_LONG;
    }
}
