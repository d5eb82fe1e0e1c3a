// Counting the scores before one in a million takes too long. So each leaderboard is cut into ranges of sort keys,
// and `tidewire_ranges` holds how many scores each has. A rank is the sum of the earlier ranges, and a count within
// one. Triggers keep the sizes exact. Splitting and merging only keeps both parts of that sum short.
//
// These statements are the same in both dialects. Each takes SQL expressions for its values.

const LARGEST = 1024;
const SMALLEST = 128;

/** A board's first range starts at the empty text, and has no row while it is empty. */
export function startOfRange(board: string, sortKey: string): string {
  return `coalesce((SELECT max(start) FROM tidewire_ranges WHERE collection = ${board} AND start <= ${sortKey}), '')`;
}

/** For a trigger, whose `row` is `NEW` or `OLD`. */
export function addToRange(row: string, count: 1 | -1): string {
  return `INSERT INTO tidewire_ranges (collection, start, size)
    VALUES (${row}.collection, ${startOfRange(`${row}.collection`, `${row}.sort_key`)}, ${count})
    ON CONFLICT (collection, start) DO UPDATE SET size = tidewire_ranges.size + excluded.size`;
}

const IS_SMALL = `size < ${SMALLEST} AND (start <> '' OR size = 0)`;

export function findUnbalanced(board: string): string {
  return `SELECT 1 FROM tidewire_ranges WHERE collection = ${board} AND (size > ${LARGEST} OR ${IS_SMALL}) LIMIT 1`;
}

/** Adds each small range to the one before it, and then splits the large ones. */
export function rebalance(board: string): string[] {
  return [
    `INSERT INTO tidewire_ranges (collection, start, size)
    SELECT collection, earlier, sum(size) FROM (
      SELECT collection, size, coalesce((
        SELECT max(other.start) FROM tidewire_ranges other
        WHERE other.collection = small.collection AND other.start < small.start AND other.size >= ${SMALLEST}
      ), '') AS earlier
      FROM tidewire_ranges small WHERE collection = ${board} AND size < ${SMALLEST} AND start <> ''
    ) moved WHERE true GROUP BY collection, earlier
    ON CONFLICT (collection, start) DO UPDATE SET size = tidewire_ranges.size + excluded.size`,

    `DELETE FROM tidewire_ranges WHERE collection = ${board} AND ${IS_SMALL}`,

    // A sort key starts with a hexadecimal digit, so "~" comes after every one.
    `INSERT INTO tidewire_ranges (collection, start, size)
    SELECT collection, CASE part WHEN 1 THEN start ELSE min(sort_key) END, count(*) FROM (
      SELECT large.collection, large.start, score.sort_key,
        ntile(large.size / ${LARGEST / 2}) OVER (PARTITION BY large.start ORDER BY score.sort_key) AS part
      FROM tidewire_ranges large CROSS JOIN tidewire_documents score
      WHERE large.collection = ${board} AND large.size > ${LARGEST}
        AND score.collection = large.collection AND score.sort_key >= large.start AND score.sort_key < coalesce((
          SELECT min(other.start) FROM tidewire_ranges other
          WHERE other.collection = large.collection AND other.start > large.start
        ), '~')
    ) parts WHERE true GROUP BY collection, start, part
    ON CONFLICT (collection, start) DO UPDATE SET size = excluded.size`,
  ];
}
