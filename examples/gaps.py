# %% [markdown]
# # Filling the gaps in a series
#
# Weekly carbon dioxide at Mauna Loa. Run this from the repository root, as a script or cell by cell.

# %%
import matplotlib.pyplot as plt
import ogive
import pandas as pd

co2 = pd.read_csv("examples/co2.csv", parse_dates=["date"], index_col="date")

# %% [markdown]
# To see how well it works, hide a whole year as well. Then fill every gap, and forecast two years.

# %%
gappy = co2.copy()
gappy.loc["1998"] = float("nan")
filled = ogive.fill(gappy, horizon=104)

truth, guess = co2.co2.loc["1998"], filled.loc["1998"]
print(f"Mean error in 1998: {(guess.co2 - truth).abs().mean():.2f} ppm")
print(f"Inside the 90% interval: {truth.between(guess.co2_q05, guess.co2_q95).mean():.0%}")

# %%
recent = filled.loc["1996":]
_, axes = plt.subplots(figsize=(9, 4))
axes.fill_between(recent.index, recent.co2_q05, recent.co2_q95, alpha=0.3, label="90% interval")
axes.plot(recent.co2.where(recent.co2_filled), label="filled")
axes.plot(co2.loc["1996":], "k.", markersize=2, label="measured")
axes.set_ylabel("CO2, ppm")
axes.legend()
plt.show()
