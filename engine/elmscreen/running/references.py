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
SHRINKAGE = (
    "Ledoit and Wolf (2004). A well-conditioned estimator for large-dimensional covariance "
    "matrices. Journal of Multivariate Analysis 88:365-411."
)
_SCHAEFER = (
    "Schaefer et al. (2018). Local-global parcellation of the human cerebral cortex from intrinsic "
    "functional connectivity MRI. Cerebral Cortex 28:3095-3114."
)
ATLASES = {
    "aal": "Tzourio-Mazoyer et al. (2002). Automated anatomical labeling of activations in SPM "
    "using a macroscopic anatomical parcellation of the MNI MRI single-subject brain. "
    "NeuroImage 15:273-289.",
    "desikan": "Desikan et al. (2006). An automated labeling system for subdividing the human "
    "cerebral cortex on MRI scans into gyral based regions of interest. NeuroImage 31:968-980.",
    "dkt": "Klein and Tourville (2012). 101 labeled brain images and a consistent human cortical "
    "labeling protocol. Frontiers in Neuroscience 6:171.",
    "destrieux": "Destrieux et al. (2010). Automatic parcellation of human cortical gyri and sulci "
    "using standard anatomical nomenclature. NeuroImage 53:1-15.",
    "aseg": "Fischl et al. (2002). Whole brain segmentation: automated labeling of neuroanatomical "
    "structures in the human brain. Neuron 33:341-355.",
    "harvardoxford": "Makris et al. (2006). Decreased volume of left and total anterior insular "
    "lobule in schizophrenia. Schizophrenia Research 83:155-171.",
    "craddock": "Craddock et al. (2012). A whole brain fMRI atlas generated via spatially "
    "constrained spectral clustering. Human Brain Mapping 33:1914-1928.",
    "brainnetome": "Fan et al. (2016). The Human Brainnetome Atlas: a new brain atlas based on "
    "connectional architecture. Cerebral Cortex 26:3508-3526.",
    "power": "Power et al. (2011). Functional network organization of the human brain. "
    "Neuron 72:665-678.",
    "gordon": "Gordon et al. (2016). Generation and evaluation of a cortical area parcellation "
    "from resting-state correlations. Cerebral Cortex 26:288-303.",
    "glasser": "Glasser et al. (2016). A multi-modal parcellation of human cerebral cortex. "
    "Nature 536:171-178.",
    "schaefer": _SCHAEFER,
    "4s": _SCHAEFER,
}
"""By how the names of the built-in atlases start."""
