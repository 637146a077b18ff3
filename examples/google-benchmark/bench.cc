#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

static void Mix(benchmark::State& state) {
  uint64_t value = 1;
  for (auto _ : state) {
    for (int step = 0; step < 1000; step++) value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
    benchmark::DoNotOptimize(value);
  }
}
BENCHMARK(Mix);

static void Lines(benchmark::State& state) {
  std::string text(state.range(0), 'x');
  for (auto _ : state) {
    benchmark::DoNotOptimize(text);
    benchmark::DoNotOptimize(std::count(text.begin(), text.end(), '\n'));
  }
  state.SetBytesProcessed(state.iterations() * text.size());
}
BENCHMARK(Lines)->Arg(4096);

static void Number(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(std::strtod("31415.92653", nullptr));
}
BENCHMARK(Number);

static void Lookup(benchmark::State& state) {
  std::map<int, int> table;
  for (int key = 0; key < 1000; key++) table[key] = key;
  for (auto _ : state) benchmark::DoNotOptimize(table.find(777));
}
BENCHMARK(Lookup);

static void Format(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(std::to_string(31415.92653));
}
BENCHMARK(Format);

BENCHMARK_MAIN();
