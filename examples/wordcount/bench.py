"""A benchmark is any program that does the work once."""

from wordcount import count

text = " ".join(f"word{number % 997}" for number in range(2000))
for _ in range(150):
    counts = count(text)
print(len(counts), "different words")
