/** Made-up prices for the made-up models. `demo-reasoner` has none, to show how an unknown cost looks. */
export const DEMO_SETTINGS = {
  TURNLOG_PRICES: JSON.stringify({
    "demo-large": { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 },
    "demo-fast": { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 },
  }),
};
