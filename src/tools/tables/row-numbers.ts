/** The number in the file of each data row. They nearly always count on by one, so only the jumps are kept. */
export class RowNumbers {
  /** From each of these indexes on, a row's number is its index plus the shift. */
  private starts: number[] = [];
  private shifts: number[] = [];

  at(index: number): number {
    const { starts } = this;
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] as number) <= index) low = middle;
      else high = middle - 1;
    }
    return index + (this.shifts[low] ?? 0);
  }

  /** Numbers the rows from `index` on, beginning with `row`. */
  countFrom(index: number, row: number): void {
    const { starts, shifts } = this;
    while ((starts.at(-1) ?? -1) >= index) {
      starts.pop();
      shifts.pop();
    }
    if (shifts.at(-1) === row - index) return;
    starts.push(index);
    shifts.push(row - index);
  }

  /** The numbers once the rows at `indexes`, in rising order, are taken out. */
  without(indexes: number[]): RowNumbers {
    const left = new RowNumbers();
    const places = [...this.starts, ...indexes.map((index) => index + 1)].sort((a, b) => a - b);
    let gone = 0;
    for (const place of places) {
      while ((indexes[gone] ?? place) < place) gone++;
      left.countFrom(place - gone, this.at(place));
    }
    return left;
  }
}
