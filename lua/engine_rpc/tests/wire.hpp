// An engine's network, in virtual time. A seed repeats any run.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <utility>

class Wire {
 public:
  explicit Wire(uint32_t seed) : random_(seed) {}

  void Reliable(std::function<void()> deliver) { due_.emplace(now_ + kDelayMs, std::move(deliver)); }

  // Loses three in ten, and the rest come up to half a second late, so out of order too.
  void Unreliable(std::function<void()> deliver) {
    if (random_() % 10 < 3) return;
    due_.emplace(now_ + kDelayMs + static_cast<int64_t>(random_() % 500), std::move(deliver));
  }

  void SetTime(int64_t now) { now_ = now; }

  void DeliverDue() {
    while (!due_.empty() && due_.begin()->first <= now_) due_.extract(due_.begin()).mapped()();
  }

 private:
  static constexpr int64_t kDelayMs = 50;

  std::mt19937 random_;
  std::multimap<int64_t, std::function<void()>> due_;
  int64_t now_ = 0;
};
