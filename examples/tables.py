# %% [markdown]
# # A distribution for each row of a table
#
# A penguin's mass, from a table with categories and blanks. Run this from the repository root, as a script or cell
# by cell.

# %%
import matplotlib.pyplot as plt
import ogive
import pandas as pd

penguins = pd.read_csv("examples/penguins.csv").dropna(subset="body_mass_g")
test = penguins.sample(frac=0.3, random_state=0)
train = penguins.drop(test.index)

model = ogive.Regressor().fit(train.drop(columns="body_mass_g"), train.body_mass_g)

# %% [markdown]
# Do the intervals hold for each species, and which columns matter?

# %%
facts = model.evaluate(test, by="species", importance=True)
print(pd.DataFrame(facts["by"]))
print(pd.DataFrame(facts["importance"]))

# %% [markdown]
# Each prediction is a whole distribution, so it can answer any question.

# %%
predictive = model.predict_distribution(test)
print(f"Expected over 5 kg: {predictive.above(5000).sum():.1f}. Found: {(test.body_mass_g > 5000).sum()}")

_, axes = plt.subplots()
predictive.plot(predictive.mean, ax=axes)
axes.plot(predictive.mean, test.body_mass_g, "k.", label="measured")
axes.set_xlabel("predicted mean")
axes.legend()
plt.show()
