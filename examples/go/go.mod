module example.invalid/text

go 1.19
