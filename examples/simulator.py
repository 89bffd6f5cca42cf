# %% [markdown]
# # A neural process that learns from your own simulator
#
# A simulator can make many damped oscillations. After training on them, a process predicts a new one from a few
# readings, with no further fitting.

# %%
import matplotlib.pyplot as plt
import numpy as np
import ogive

random = np.random.default_rng(0)


def oscillation(t):
    frequency, phase, damping = random.uniform(2, 4), random.uniform(0, 2 * np.pi), random.uniform(0.1, 0.5)
    return np.exp(-damping * t) * np.sin(frequency * t + phase)


def tasks():
    while True:
        t = random.uniform(0, 6, 50)
        yield t, oscillation(t) + random.normal(0, 0.03, 50)


# More steps give a sharper process.
process = ogive.NeuralProcess(model="convcnp").train(tasks=tasks(), steps=600)

# %% [markdown]
# Condition on eight readings of a new oscillation.

# %%
t = np.linspace(0, 6, 120)
truth, seen = oscillation(t), random.choice(120, 8, replace=False)
posterior = process.condition(t[seen], truth[seen])

_, axes = plt.subplots(figsize=(9, 4))
posterior.predict_distribution(t).plot(t, ax=axes)
axes.plot(t, truth, "k--", label="truth")
axes.plot(t[seen], truth[seen], "ko", label="readings")
axes.legend()
plt.show()
