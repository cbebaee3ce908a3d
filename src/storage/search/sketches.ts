const MAX_BITS = 1024;

/** The signs of a vector's first dimensions. Vectors at a small angle differ in few of them. */
export function sketchOf(vector: Float32Array): Buffer {
  const bits = Math.min(vector.length, MAX_BITS);
  const sketch = Buffer.alloc(Math.ceil(bits / 32) * 4);
  for (let bit = 0; bit < bits; bit++) {
    if ((vector[bit] as number) > 0) sketch[bit >> 3] = (sketch[bit >> 3] as number) | (1 << (bit & 7));
  }
  return sketch;
}

const wordsOf = (bytes: Buffer): Int32Array => new Int32Array(Uint8Array.from(bytes).buffer);

/** The sketches of one shelf, in memory: a thirty-second of its vectors' size, and scanned in milliseconds. */
export class Sketches {
  /** The shelf's counter up to which they are loaded. */
  loadedTo = 0;
  private readonly numbers: number[] = [];
  private words = new Int32Array(0);
  private width = 0;

  get count(): number {
    return this.numbers.length;
  }

  /** `sketches` holds one for each number, end to end. */
  add(numbers: number[], sketches: Buffer): void {
    const added = wordsOf(sketches);
    this.width = added.length / numbers.length;
    const used = this.count * this.width;
    if (used + added.length > this.words.length) {
      const grown = new Int32Array(Math.ceil((used + added.length) * 1.5));
      grown.set(this.words);
      this.words = grown;
    }
    this.words.set(added, used);
    for (const n of numbers) this.numbers.push(n);
  }

  nearest(vector: Float32Array, count: number, allowed: (n: number) => boolean): number[] {
    const { numbers, words, width } = this;
    const query = wordsOf(sketchOf(vector));
    const byDistance: number[][] = Array.from({ length: width * 32 + 1 }, () => []);
    let worst = width * 32;
    let kept = 0;
    for (let row = numbers.length - 1; row >= 0; row--) {
      let distance = 0;
      for (let word = 0; word < width; word++) {
        distance += bitCount((words[row * width + word] as number) ^ (query[word] as number));
      }
      if (distance > worst || !allowed(numbers[row] as number)) continue;
      byDistance[distance]?.push(numbers[row] as number);
      kept++;
      while (kept - (byDistance[worst] as number[]).length >= count) kept -= (byDistance[worst--] as number[]).length;
    }
    return byDistance.flat().slice(0, count);
  }
}

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
