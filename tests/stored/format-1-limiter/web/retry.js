/** Seconds to wait before a burst of `wanted` requests would be allowed. */
export function retryAfter(wanted, tokens, perSecond) {
  return Math.max(0, Math.ceil((wanted - tokens) / perSecond));
}
