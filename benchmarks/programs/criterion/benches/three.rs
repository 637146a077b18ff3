use criterion::{black_box, criterion_group, criterion_main, Criterion};

fn all(c: &mut Criterion) {
    c.bench_function("small", |b| b.iter(|| three::small(black_box(1))));
    c.bench_function("mix", |b| b.iter(|| three::mix(black_box(1))));
    c.bench_function("large", |b| b.iter(|| three::large(black_box(1))));
}

criterion_group!(benches, all);
criterion_main!(benches);
