/**
 * WebRTC reaches loopback, and announces nothing on the local network. This list of features replaces Playwright's own,
 * so it repeats those that would use the network.
 */
export const CHROMIUM_FLAGS = [
  "--allow-loopback-in-peer-connection",
  "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,HttpsUpgrades",
];
