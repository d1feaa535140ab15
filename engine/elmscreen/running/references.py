"""The works that the shared parts of the methods text cite."""

ELM = (
    "Huang et al. (2006). Extreme learning machine: theory and applications. "
    "Neurocomputing 70:489-501."
)
RVFL = (
    "Pao et al. (1994). Learning and generalization characteristics of the random vector "
    "functional-link net. Neurocomputing 6:163-180."
)
TANGENT = (
    "Varoquaux et al. (2010). Detection of brain functional-connectivity difference in "
    "post-stroke patients using group-level covariance modeling. MICCAI 2010:200-208."
)
COMBAT = (
    "Johnson et al. (2007). Adjusting batch effects in microarray expression data using "
    "empirical Bayes methods. Biostatistics 8:118-127."
)
PAIRED = (
    "Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52:239-281."
)
FWER = "Westfall and Young (1993). Resampling-Based Multiple Testing. Wiley."
FDR = (
    "Benjamini and Hochberg (1995). Controlling the false discovery rate. "
    "Journal of the Royal Statistical Society B 57:289-300."
)
STABILITY = (
    "Nogueira et al. (2018). On the stability of feature selection algorithms. "
    "Journal of Machine Learning Research 18(174):1-54."
)
KERNEL_ELM = (
    "Huang et al. (2012). Extreme learning machine for regression and multiclass classification. "
    "IEEE Transactions on Systems, Man, and Cybernetics B 42:513-529."
)
CPM = (
    "Shen et al. (2017). Using connectome-based predictive modeling to predict individual behavior "
    "from brain connectivity. Nature Protocols 12:506-518."
)
GLM = (
    "Winkler et al. (2014). Permutation inference for the general linear model. "
    "NeuroImage 92:381-397."
)
NBS = (
    "Zalesky et al. (2010). Network-based statistic: identifying differences in brain networks. "
    "NeuroImage 53:1197-1207."
)
