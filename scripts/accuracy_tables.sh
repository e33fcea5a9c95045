#!/usr/bin/env bash
# Prints the measured tables of docs/accuracy.md and docs/uci-recipe.md. Usage: scripts/accuracy_tables.sh DATA_FOLDER
set -euf
data=$1
har=${HAR:-target/release/har}
runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT

# loso NAME DATA_SET [OPTION...]
loso() {
  "$har" eval --quiet --data "$data/$2.zip" --out "$runs/$2-$1" "${@:3}" --set eval.splits=loso 2>/dev/null |
    grep -E 'people, .*windows|^New people|^SITTING / STANDING' | tr -s ' \n' ' ' | sed "s|^[^ ]*|$2 $1:|"
  echo
}

# gain DATA_SET LATER EARLIER
gain() {
  echo "  $2 over $3: $("$har" compare "$runs/$1-$2" "$runs/$1-$3" | grep '^A - B' | tr -s ' ')"
}

for setting in signal.preset={standard,uci,paper} windows.seconds={1.28,5.12} windows.overlap={0,0.75} data.gyro=false; do
  loso "$setting" uci-hapt --set "$setting"
done

for set in uci-hapt motionsense; do
  loso 561 "$set"
  loso logs "$set" --set features.set=extended --set 'features.exclude=shape:*'
  gain "$set" logs 561
  loso shape "$set" --set features.set=extended
  gain "$set" shape logs
  loso best "$set" --config configs/best.toml
  gain "$set" best shape
  gain "$set" best 561
  loso centred "$set" --config configs/best.toml --set features.centre=subject
  gain "$set" centred best
  loso invariant "$set" --config configs/best.toml --set features.set=invariant
done

for set in wisdm2019-3-subjects chest-3-subjects barbell; do
  case $set in
    chest*) reading=(--config configs/chest.toml) ;;
    barbell) reading=(--config configs/barbell.toml --set 'data.exclude=E-*') ;;
    *) reading=(--config configs/loso.toml) ;;
  esac
  loso 561 "$set" "${reading[@]}"
  loso best "$set" "${reading[@]}" --set features.set=extended --set eval.models=pairwise-lda \
    --set model.pairwise-lda.shrinkage=0.03
  gain "$set" best 561
done

for smoothing in causal offline; do
  loso "$smoothing" uci-hapt --config configs/continuous.toml --set eval.smoothing=$smoothing
  run=$runs/uci-hapt-$smoothing
  "$har" compare "$run:pairwise-lda/loso/$smoothing" "$run" | grep '^A - B'
  grep -oE '"(segmental_f1|fragmentation|delay_s)": [0-9.]+' "$run/report.json" | tr '\n' ' '
  echo
done
