/** The game has an asset, and it cannot be read now. Scripts must not take that for an asset that does not exist. */
export function assetError(path: string, cause: string): Error {
  return new Error(`the asset ${path.replace(/^assets\//, "")} could not be read: ${cause}`);
}
