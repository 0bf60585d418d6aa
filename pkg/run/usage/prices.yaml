# List prices in US dollars for a million tokens: the standard tier, short
# prompts, and five-minute cache writes. The date is when they were compiled.
date: 2027-01-02
models:
  # platform.claude.com/docs/en/about-claude/pricing, and each model's page there.
  claude-fable-5-1: { input: 10, output: 50, cache_read: 0.25, cache_write: 12.5 }
  claude-fable-5: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 }
  claude-opus-5-5: { input: 4, output: 20, cache_read: 0.2, cache_write: 5 }
  claude-opus-5: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
  claude-opus-4-8: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
  claude-opus-4-7: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
  claude-opus-4-6: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
  claude-opus-4-5: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
  claude-opus-4-1: { input: 15, output: 75, cache_read: 1.5, cache_write: 18.75 }
  claude-sonnet-5-5: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 }
  claude-sonnet-5: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 }

  # The same list, as quoted in October 2026 by docs.rs/synaps and github.com/Naloam/turnflare.
  claude-sonnet-4-6: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
  claude-sonnet-4-5: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
  claude-haiku-4-5: { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 }

  # developers.openai.com/api/docs/pricing, as quoted on 2026-11-05 by github.com/api-evangelist/posts.
  gpt-6-astra: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 }
  gpt-6.1-sol: { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5 }
  gpt-6.1-terra: { input: 1, output: 5, cache_read: 0.05, cache_write: 1.25 }
  gpt-6-luna: { input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125 }
  gpt-5.6-sol: { input: 4, output: 20, cache_read: 0.4, cache_write: 5 }
  gpt-5.5: { input: 5, output: 30, cache_read: 0.5 }
  gpt-5: { input: 1.25, output: 10, cache_read: 0.125 }
  gpt-5-mini: { input: 0.25, output: 2, cache_read: 0.025 }
  gpt-5-nano: { input: 0.05, output: 0.4, cache_read: 0.005 }
  gpt-4.1: { input: 2, output: 8, cache_read: 0.5 }
  gpt-4o-mini: { input: 0.15, output: 0.6, cache_read: 0.075 }
  o3: { input: 2, output: 8, cache_read: 0.5 }

  # The same list, as quoted on 2026-05-04 by github.com/api-evangelist/openai.
  gpt-5.4: { input: 2.5, output: 15, cache_read: 0.25 }
  gpt-5.4-mini: { input: 0.75, output: 4.5, cache_read: 0.075 }
  gpt-5.4-nano: { input: 0.2, output: 1.25, cache_read: 0.02 }

  # The same list, from undated copies of that page, as are the prices of cache writes above.
  gpt-5.2: { input: 1.75, output: 14, cache_read: 0.175 }
  gpt-5.1: { input: 1.25, output: 10, cache_read: 0.125 }
  gpt-4.1-mini: { input: 0.4, output: 1.6, cache_read: 0.1 }
  gpt-4.1-nano: { input: 0.1, output: 0.4, cache_read: 0.025 }
  gpt-4o: { input: 2.5, output: 10, cache_read: 1.25 }
  gpt-4o-2024-05-13: { input: 5, output: 15 }
  o4-mini: { input: 1.1, output: 4.4, cache_read: 0.275 }
  o3-mini: { input: 1.1, output: 4.4, cache_read: 0.55 }
