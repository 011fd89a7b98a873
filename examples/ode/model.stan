// A drug is swallowed, passes from the gut to the blood, and is cleared by an enzyme that saturates.
functions {
  // The amounts, in mg, in the gut and in the body.
  vector flows(real t, vector amount, real absorption, real volume, real v_max, real k_m) {
    real level = amount[2] / volume;
    real absorbed = absorption * amount[1];
    return [-absorbed, absorbed - v_max * level / (k_m + level)]';
  }

  // One patient's level, in mg/L, at some hours after each dose. The last of the hours is that of the next dose.
  matrix levels(vector doses, array[] real hours, real absorption, real volume, real v_max, real k_m) {
    matrix[size(doses), size(hours)] level;
    vector[2] amount = zeros_vector(2);
    for (d in 1:size(doses)) {
      amount[1] += doses[d];
      array[size(hours)] vector[2] path = ode_rk45(flows, amount, 0, hours, absorption, volume, v_max, k_m);
      level[d] = to_row_vector(path[:, 2]) / volume;
      amount = path[size(hours)];
    }
    return level;
  }
}
data {
  int<lower=1> patients, days, samples;
  array[samples] real<lower=0> hours;
  array[patients] vector<lower=0>[days] dose;
  array[patients] matrix<lower=0>[days, samples] measured;
}
parameters {
  // Absorption is known to be quicker than clearance. Without the bound, a chain may settle where the two swap roles.
  real<lower=0.15> absorption;
  real<lower=0> volume, k_m, typical_v_max, spread, noise;
  vector<lower=0>[patients] v_max;
}
transformed parameters {
  array[patients] matrix[days, samples] level;
  for (p in 1:patients) {
    level[p] = levels(dose[p], hours, absorption, volume, v_max[p], k_m);
  }
}
model {
  absorption ~ lognormal(0, 1);
  volume ~ lognormal(log(50), 1);
  k_m ~ lognormal(log(5), 1);
  typical_v_max ~ lognormal(log(20), 1);
  spread ~ normal(0, 0.5);
  noise ~ normal(0, 0.5);
  v_max ~ lognormal(log(typical_v_max), spread);
  for (p in 1:patients) {
    to_vector(measured[p]) ~ lognormal(log(to_vector(level[p])), noise);
  }
}
generated quantities {
  // A new patient takes 400 mg a day for a week. What is the level before the next dose, and is it over 15 mg/L?
  real new_v_max = lognormal_rng(log(typical_v_max), spread);
  real trough = levels(rep_vector(400, 7), {24}, absorption, volume, new_v_max, k_m)[7, 1];
  int too_high = trough > 15;
}
