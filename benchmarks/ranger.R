# Times one ranger forest with permutation importance, and prints seconds and out-of-bag error.
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- as.integer(arguments[-1])
names(numbers) <- c("rows", "columns", "trees", "tried", "classify", "threads", "seed")
data <- readBin(arguments[1], "double", numbers["rows"] * (numbers["columns"] + 1))
data <- matrix(data, numbers["rows"])
x <- data[, -1]
colnames(x) <- paste0("x", seq_len(ncol(x)))
y <- if (numbers["classify"]) factor(data[, 1]) else data[, 1]
library(ranger)
seconds <- system.time(
  forest <- ranger(
    x = x, y = y, num.trees = numbers["trees"], mtry = numbers["tried"],
    importance = "permutation", num.threads = numbers["threads"], seed = numbers["seed"],
    verbose = FALSE
  )
)["elapsed"]
cat(seconds, forest$prediction.error, "\n")
