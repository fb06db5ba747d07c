# The studies' files. Each is fetched from raw.githubusercontent.com/<repository>/<commit>/<path>.
KEN.csv:
  study: Kenyan children
  credit: Osier et al. 2014, as shared by Fonseca et al. 2024
  licence: none stated
  repository: AndreSousaFonseca/Publications
  commit: 5bc39b6ffd9e48ba6a4ed6f4451999141c91a44a
  path: Fonseca_etal./KEN.csv
  sha256: 0625d67c5bf702b40767522bb8ca7bbdc9ca6b2bc06de54ea9e387c854dd8b0b
hvtn505_nolog_race_wts.txt:
  study: HVTN 505
  credit: Neidich et al. 2019, as shared by Lin et al. 2024
  licence: the repository is GPL-3.0
  repository: DukeCHSI/GeM-LR
  commit: f68a0c53b211c1c08a407ba0e3e441efc4d43fb6
  path: Data/hvtn505_nolog_race_wts.txt
  sha256: 6f9da3c13c1876459caef055787682fe96b020808aa65a98f8e2c84237867f00
VASTd0_Indi.txt:
  study: VAST
  credit: Jin et al. 2017 and Dahora et al. 2019, as shared by Lin et al. 2024
  licence: the repository is GPL-3.0
  repository: DukeCHSI/GeM-LR
  commit: f68a0c53b211c1c08a407ba0e3e441efc4d43fb6
  path: Data/VASTd0_Indi.txt
  sha256: b3f8ef837961a48753a30946719ca8dde5e913de7bc22d8d4650e9877167e38c
MAL71_data.csv:
  study: MAL-071
  credit: Thompson et al. 2020
  licence: none stated
  repository: ht1212/quality_quantity_modelling
  commit: 89b3bba654d308bdd986b8f0497663225b36963c
  path: Data/MAL71_data.csv
  sha256: a6e8cdb6e32386b6f3c904294228ac3da054e8f695f3808595ea616ca3382ba5
