export function hasClaims(text: string): boolean {
  return /\d/.test(text);
}
